import type {
  LanguageModelV3Content,
  LanguageModelV3Prompt,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
} from "@ai-sdk/provider";
import type { Call, Dialect, Generated, Sending } from "./dialect.ts";
import { UnfinishedReply } from "./faults.ts";
import { type Fetch, MAX_ANSWER_BYTES, type Received, receive, responseOf, tooLarge } from "./http.ts";

type Prose = LanguageModelV3Text | LanguageModelV3Reasoning;
type ProsePart = Extract<LanguageModelV3StreamPart, { type: `${Prose["type"]}-${string}` }>;

/** Stands for the history where nothing is sent, since the SDK would encode all of it again. */
const UNSENT_PROMPT: LanguageModelV3Prompt = [{ role: "user", content: [{ type: "text", text: "-" }] }];

/** One request. The reply is asked for as a stream, since providers and proxies close a connection that stays quiet. */
export async function generate(dialect: Dialect, call: Call, sending: Omit<Sending, "fetch">): Promise<Generated> {
  let received: Received | undefined;
  let unread: Received | undefined;
  const fetch: Fetch = async (url, init) => {
    received = unread ?? (await receive(String(url), init));
    unread = undefined;
    return responseOf(received);
  };
  const { model, options } = dialect.prepare(call, { ...sending, fetch });
  if (!sending.without.includes("streaming")) {
    try {
      const { stream } = await model.doStream({ ...options, includeRawChunks: true });
      const generated = await collect(stream, model.modelId);
      return { ...generated, isUsageLost: !generated.usage.inputTokens.total && !isClosed(received) };
    } catch (error) {
      if (received?.status !== 200 || received.isStream) throw error;
      // Some servers answer a request for a stream with a whole body. The SDK is handed it again, to read as one.
      unread = received;
    }
  }
  const whole = await model.doGenerate(unread ? { ...options, prompt: UNSENT_PROMPT } : options);
  return { ...whole, events: [whole.response?.body] };
}

async function collect(stream: AsyncIterable<LanguageModelV3StreamPart>, source: string): Promise<Generated> {
  const content: LanguageModelV3Content[] = [];
  const open = new Map<string, Prose>();
  const events: unknown[] = [];
  let hasOutput = false;
  for await (const part of stream) {
    hasOutput ||= /^(text|reasoning|tool)-/.test(part.type);
    if (part.type === "raw") events.push(part.rawValue);
    else if (part.type === "tool-call") content.push(part);
    else if (isProse(part)) addProse(part, open, content);
    else if (part.type === "error") throw new UnfinishedReply(events.at(-1), hasOutput);
    // An SDK also finishes a stream that merely stops, but then with no reason.
    else if (part.type === "finish" && (part.finishReason.raw || part.finishReason.unified !== "other")) {
      if (JSON.stringify(content).length > MAX_ANSWER_BYTES) throw tooLarge(source);
      return { ...part, content, events };
    }
  }
  throw new UnfinishedReply(undefined, true);
}

function isProse(part: LanguageModelV3StreamPart): part is ProsePart {
  return /^(text|reasoning)-/.test(part.type);
}

function addProse(part: ProsePart, open: Map<string, Prose>, content: LanguageModelV3Content[]): void {
  const type = part.type.startsWith("text") ? "text" : "reasoning";
  const begun = part.type.endsWith("start") ? undefined : open.get(type + part.id);
  const prose = begun ?? ({ type, text: "" } as Prose);
  if (!begun) content.push(prose);
  open.set(type + part.id, prose);
  if ("delta" in part) prose.text += part.delta;
  prose.providerMetadata = part.providerMetadata ?? prose.providerMetadata;
}

/** Chat Completions marks the end of a stream, which shows that the server meant to report no usage. */
function isClosed(received: Received | undefined): boolean {
  return /data: ?\[DONE\]\s*$/.test(Buffer.concat(received?.chunks.slice(-16) ?? []).toString());
}
