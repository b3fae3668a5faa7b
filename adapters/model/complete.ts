import { stripVTControlCharacters } from "node:util";
import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { paidFor } from "../../kernel/model/meter.ts";
import {
  EMPTY_REPLY,
  type Model,
  type ModelInfo,
  type ModelRequest,
  type ModelResult,
  NO_USAGE,
  type Paid,
  type Usage,
} from "../../kernel/model/model.ts";
import { within } from "../../kernel/model/sampling.ts";
import { estimateInput, usageOf } from "../../kernel/model/usage.ts";
import type { Reply, Tool } from "../../modules/contract.ts";
import { blaming } from "./blame.ts";
import { type Generated, openClient } from "./client.ts";
import type { ServerFacts } from "./discover.ts";
import type { Endpoint } from "./endpoint.ts";
import { outage } from "./faults.ts";
import { toPrompt, withoutImages } from "./history.ts";
import { toReply } from "./reply.ts";
import { type Attempted, attempt, withRetries } from "./retry.ts";
import type { ModelSettings } from "./settings.ts";

export interface Connection {
  endpoint: Endpoint;
  settings: ModelSettings;
  info: ModelInfo;
  served: ServerFacts;
}

type Answer = { reply: Reply; usage: Usage };

const DEFAULT_RETRIES = 6;
const LONGEST_MESSAGE = 400;
/** Anything shorter is a stand-in such as `EMPTY`, which a reply may hold by chance. */
const SHORTEST_KEY = 8;
const REFUSED = "(The provider refused this request under its content policy.)";

export async function completer(connection: Connection): Promise<Model["complete"]> {
  const { endpoint, info, served } = connection;
  const send = blaming(await sender(connection), info);
  return async (request) => {
    if (served.dropsOverflow && estimateInput(request) > info.contextTokens) return { type: "overflow" };
    const result = await send(request);
    switch (result.type) {
      case "answer":
        return { type: "reply", ...result.value, seconds: result.seconds };
      case "refusal":
        return refused(request);
      case "outage": {
        const { kind, message, retryable, isOwn } = result;
        return { ...outage(kind, shown(message, endpoint), retryable), ...(isOwn && { isOwn }) };
      }
      case "overflow":
        return { type: "overflow" };
    }
  };
}

async function sender(
  connection: Connection,
): Promise<(request: ModelRequest, mayRetry: boolean) => Promise<Attempted<Answer>>> {
  const { endpoint, settings, info } = connection;
  const client = await openClient(endpoint, settings);
  const timeoutSeconds = settings.timeout_seconds ?? (endpoint.hosted ? 900 : 1800);
  return async (request, mayRetry) => {
    const call = {
      prompt: toPrompt(
        info.seesImages ? request.messages : request.messages.map(withoutImages),
        endpoint.api === "messages",
      ),
      tools: request.tools.length > 0 ? request.tools.map(toFunction) : undefined,
      temperature: settings.temperature,
      effort: settings.reasoning_effort,
      ...within(request, info.ranges ?? {}),
    };
    const send = (maxOutputTokens: number): Promise<Attempted<Answer>> => {
      const generate = (abortSignal: AbortSignal): Promise<Generated> =>
        client({ ...call, maxOutputTokens, abortSignal });
      const tryOnce = async (): Promise<Paid<Attempted<Answer>>> =>
        priced(await attempt(generate, endpoint, timeoutSeconds, request.signal), request, connection);
      const maxRetries = mayRetry ? (settings.max_retries ?? DEFAULT_RETRIES) : 0;
      return withRetries(() => paidFor(info, request, tryOnce), maxRetries, request.signal);
    };
    const result = await send(info.maxOutputTokens);
    // The history may still fit beside a shorter reply, and a rejected request costs nothing.
    const mayFit = result.type === "overflow" && result.limit === "input and output" && endpoint.api === "chat";
    return mayFit ? send(Math.ceil(info.maxOutputTokens / 4)) : result;
  };
}

function toFunction({ name, description, parameters }: Tool): LanguageModelV3FunctionTool {
  return { type: "function", name, description, inputSchema: parameters as LanguageModelV3FunctionTool["inputSchema"] };
}

/** An attempt's outcome, with what it cost as far as that is known. */
function priced(result: Attempted<Generated>, request: ModelRequest, to: Connection): Paid<Attempted<Answer>> {
  if (result.type !== "answer")
    return { result, usage: result.type === "outage" && result.mayBeBilled ? undefined : NO_USAGE };
  const generated = result.value;
  const reply = withoutKey(toReply(generated, generated.fields), to.endpoint);
  const usage = usageOf(generated.usage, request, reply, to.info.price);
  if (generated.usd !== undefined && !to.settings.price) usage.usd = generated.usd;
  if (isEmpty(generated)) {
    const fault = outage(EMPTY_REPLY, `${to.endpoint.url} sent an empty reply, with no tokens generated.`, true);
    return { result: { ...fault, mayBeOwn: true }, usage: generated.usage.inputTokens.total ? usage : undefined };
  }
  if (generated.finishReason.unified === "content-filter" && !reply.text) reply.text = REFUSED;
  return { result: { ...result, value: { reply, usage } }, usage };
}

/** A model that chooses to say nothing still spends a token on stopping. With none spent, the server has failed. */
function isEmpty({ content, finishReason, usage }: Generated): boolean {
  const isBlank = content.every((part) => "text" in part && part.text === "");
  return isBlank && !usage.outputTokens.total && !["length", "content-filter"].includes(finishReason.unified);
}

/** The refusal of one request must not stop a run as an outage would. It is not billed, but the trial counts its tokens. */
function refused(request: ModelRequest): ModelResult {
  const usage = { ...NO_USAGE, inputTokens: estimateInput(request) };
  return { type: "reply", reply: { role: "assistant", text: REFUSED, calls: [] }, usage, seconds: 0 };
}

function withoutKey(reply: Reply, { key }: Endpoint): Reply {
  if (!key || key.value.length < SHORTEST_KEY) return reply;
  return JSON.parse(JSON.stringify(reply), (_, value) =>
    typeof value === "string" ? hidden(value, key.value) : value,
  );
}

/** A server's words as one short line that is safe for a log or a terminal. */
function shown(message: string, { key }: Endpoint): string {
  const line = stripVTControlCharacters(message).replace(/[\s\p{Cc}]+/gu, " ");
  return (key && key.value.length > 3 ? hidden(line, key.value) : line).slice(0, LONGEST_MESSAGE).trim();
}

function hidden(text: string, key: string): string {
  const forms = [key, encodeURIComponent(key), key.replaceAll("/", "\\/")];
  return forms.reduce((rest, form) => rest.replaceAll(form, "[key]"), text);
}
