import type { Message, Reply } from "../../modules/contract.ts";
import type { Run } from "../driver/run.ts";
import { callsInText, offerInText } from "../model/converse.ts";
import type { ModelInfo, ModelRequest } from "../model/model.ts";
import { inputBytes } from "../model/usage.ts";

/** The request for the model call that a rollout waits on, and how to read its reply. */
export function requestFor(
  { question, history, nativeTools }: Run,
  solver: ModelInfo,
): { request: Omit<ModelRequest, "seed">; read(reply: Reply): Reply } {
  const { branch, temperature, effort } = question;
  const helper = question.helper ? solver.helper : undefined;
  const prefix = branch ? history.messages : [];
  const messages = [...(helper ? prefix.map(withoutThinking) : prefix), ...question.messages];
  const tools = branch ? nativeTools : (question.tools ?? []);
  const request = { messages, tools, temperature, effort, ...(helper && { helper: true }) };
  if ((helper ?? solver).protocol === "native" || tools.length === 0) return { request, read: (reply) => reply };

  const system = messages[0]?.role === "system" ? messages.shift()?.text : undefined;
  const offer: Message = { role: "system", text: offerInText(system ?? "", tools).trim() };
  return {
    request: { ...request, messages: [offer, ...messages.map(withCallsInText)], tools: [] },
    read: (reply) => ({ ...reply, calls: [...reply.calls, ...callsInText(reply.text)] }),
  };
}

/** For a step's own call: the tokens that the provider counted for the last turn, and one for each byte since. */
export function mostInputOf({ transcript, history, nativeTools, question }: Run): number | undefined {
  const at = transcript.findLastIndex(({ type }) => type === "turn");
  const last = transcript[at];
  if (last?.type !== "turn") return undefined;
  const since = transcript.slice(at + 1).filter((entry) => entry.type !== "turn");
  const messages = [...history.messages, ...question.messages];
  const isRestored = since.some((entry) => entry.type === "rewrite" && entry.isRestored);
  if (isRestored || messages.some((message) => "images" in message)) return undefined;
  const texts = [...last.problems, ...[...last.observations, ...since].map(({ text }) => text)];
  const added = [last.reply, ...texts.map((text): Message => ({ role: "user", text }))];
  const most = last.usage.inputTokens + last.usage.outputTokens + inputBytes({ messages: added, tools: [] });
  const isRewritten = since.some(({ type }) => type === "rewrite");
  return isRewritten ? Math.min(most, inputBytes({ messages, tools: nativeTools })) : most;
}

/** A provider refuses reasoning that another model signed. */
function withoutThinking(message: Message): Message {
  return message.role === "assistant" ? { role: "assistant", text: message.text, calls: message.calls } : message;
}

function withCallsInText(message: Message): Message {
  if (message.role !== "assistant") return message;
  const unwritten = message.text.includes("<tool_call>") ? [] : message.calls;
  const tags = unwritten.map(({ name, json }) => `\n<tool_call>{"name": "${name}", "arguments": ${json}}</tool_call>`);
  return { ...message, text: message.text + tags.join(""), calls: [] };
}
