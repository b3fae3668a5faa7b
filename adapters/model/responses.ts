import { createOpenAI } from "@ai-sdk/openai";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Client } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";
import { httpFetch } from "./http.ts";

/** OpenAI's Responses API. Nothing is stored there, so reasoning comes back encrypted and travels with the history. */
export function responsesClient({ url, id, key }: Endpoint): Client {
  // Given no key, the SDK would read OPENAI_API_KEY itself and send it to any URL.
  const model = createOpenAI({ baseURL: url, apiKey: key?.value ?? "none", fetch: httpFetch }).responses(id);
  return async (call) =>
    model.doGenerate({
      ...call,
      // Left unsaid, this API makes a schema strict, and the model must then fill every optional argument.
      tools: call.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        openai: {
          store: false,
          reasoningEffort: call.effort,
          // Requests that open alike are routed to the machine that has their prefix cached.
          promptCacheKey: hashOf(call.prompt.slice(0, 2)),
        },
      },
    });
}
