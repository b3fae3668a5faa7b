/// <reference lib="es2024.string" />
import type { LanguageModelV3Message, LanguageModelV3Prompt, LanguageModelV3ToolResultPart } from "@ai-sdk/provider";
import type { Image, Message, Reply } from "../../modules/contract.ts";
import { type Assistant, assistantMessage } from "./reply.ts";

const GO_ON = "Go on.";

/**
 * Gives a history the shape that the strictest provider demands: one system message, then turns that alternate and
 * end with the user's, each call answered at once, no id used twice, and no empty or ill-formed text.
 */
export function toPrompt(messages: readonly Message[], plainIds = false): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = [];
  const claim = idClaimer(plainIds);
  let index = 0;
  function takeWhile(test: (message: Message) => boolean): Message[] {
    const from = index;
    while (index < messages.length && test(messages[index] as Message)) index++;
    return messages.slice(from, index);
  }

  const opening = takeWhile(({ role }) => role === "system");
  const system = joined(opening);
  if (system) prompt.push({ role: "system", content: system });
  const first = takeWhile(({ role }) => role !== "assistant");
  prompt.push(userMessage(joined(first), [...opening, ...first].flatMap(imagesOf)));
  while (index < messages.length) {
    const reply = messages[index++] as Reply;
    const after = takeWhile(({ role }) => role !== "assistant");
    prompt.push(...turn(reply, after, claim));
  }
  return prompt;
}

/** For a model that sees no images. */
export function withoutImages(message: Message): Message {
  if (message.role === "assistant" || !message.images?.length) return message;
  return { ...message, text: `${message.text}\n[An image was left out: this model cannot see images.]`, images: [] };
}

/** A reply, the results of its calls, and whatever else came before the next reply. */
function turn(reply: Reply, after: Message[], claim: (id: string) => string): LanguageModelV3Message[] {
  const assistant = assistantMessage(reply);
  // Chat Completions takes no image in a tool's result, so they all follow in the user's turn.
  const images = after.flatMap(imagesOf);
  const results: LanguageModelV3ToolResultPart[] = [];
  const content: Assistant["content"] = assistant.content.map((part) => {
    if (part.type !== "tool-call") return part;
    const at = after.findIndex((message) => message.role === "tool" && message.callId === part.toolCallId);
    const value = at < 0 ? "This call was not run." : joined(after.splice(at, 1)) || "(no output)";
    const toolCallId = claim(part.toolCallId);
    results.push({ type: "tool-result", toolCallId, toolName: part.toolName, output: { type: "text", value } });
    return toolCallId === part.toolCallId ? part : { ...part, toolCallId };
  });
  const messages: LanguageModelV3Message[] = [{ ...assistant, content }];
  if (results.length > 0) messages.push({ role: "tool", content: results });
  // Unlabelled, a small model takes a command's error for the user speaking.
  const text = joined(after.map((message) => (message.role === "tool" ? labelled(message) : message)));
  if (text || images.length > 0 || results.length === 0) messages.push(userMessage(text, images));
  return messages;
}

function labelled({ name, text }: { name: string; text: string }): Message {
  return { role: "user", text: `Output of ${name}:\n${text}` };
}

/** Some servers number each reply's calls from 0. Anthropic takes only plain ids, while Kimi needs its own back. */
function idClaimer(plain: boolean): (id: string) => string {
  const taken = new Set<string>();
  return (id) => {
    let free = (plain ? id.replace(/[^\w-]/g, "_") : id) || "call";
    while (taken.has(free)) free += `_${taken.size}`;
    taken.add(free);
    return free;
  };
}

function userMessage(text: string, images: readonly Image[]): LanguageModelV3Message {
  const files = images.map(({ mediaType, base64 }) => ({ type: "file", mediaType, data: base64 }) as const);
  return { role: "user", content: [...files, { type: "text", text: text || GO_ON }] };
}

function imagesOf(message: Message): Image[] {
  return message.role === "assistant" ? [] : (message.images ?? []);
}

/** Output that was cut by length can end in half a surrogate pair, which providers refuse as bad JSON. */
function joined(messages: Message[]): string {
  return messages
    .filter(({ text }) => /\S/.test(text))
    .map(({ text }) => text.toWellFormed())
    .join("\n\n");
}
