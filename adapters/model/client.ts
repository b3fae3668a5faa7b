import type { LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from "@ai-sdk/provider";
import type { Sampling } from "../../modules/contract.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ProviderState } from "./reply.ts";
import type { ModelSettings } from "./settings.ts";

/** One attempt through the AI SDK's provider layer, with what one API needs added. It throws the SDK's errors. */
export type Client = (call: Call) => Promise<Generated>;

export type Call = Pick<LanguageModelV3CallOptions, "prompt" | "tools" | "temperature"> & {
  effort?: Sampling["effort"];
  maxOutputTokens: number;
  abortSignal: AbortSignal;
};

export interface Generated extends LanguageModelV3GenerateResult {
  fields?: ProviderState["fields"];
  /** What the provider says that it charged. */
  usd?: number;
}

/** Loads only the SDK package that the endpoint needs. */
export async function openClient(endpoint: Endpoint, settings: ModelSettings): Promise<Client> {
  if (endpoint.api === "messages") return (await import("./messages.ts")).messagesClient(endpoint);
  if (endpoint.api === "responses") return (await import("./responses.ts")).responsesClient(endpoint);
  return (await import("./chat.ts")).chatClient(endpoint, settings);
}
