import type { LanguageModelV3Usage } from "@ai-sdk/provider";
import type { Message } from "../../modules/contract.ts";
import type { ModelRequest, Price, Usage } from "./model.ts";
import { costOf } from "./prices.ts";

/** Shell output and code run near 3 bytes a token and prose near 4, so this errs toward more tokens. */
const BYTES_PER_TOKEN = 3;
const TOKENS_PER_MESSAGE = 4;
/** Providers scale an image down to about this. */
export const TOKENS_PER_IMAGE = 1600;

/** What a call used. Counts that the server left out are estimated, so that caps still bind. */
export function usageOf(reported: LanguageModelV3Usage, request: ModelRequest, reply: Message, price?: Price): Usage {
  const input = positive(reported.inputTokens.total) || estimateInput(request);
  const output = positive(reported.outputTokens.total) || estimateMessage(reply);
  const cacheRead = Math.min(input, positive(reported.inputTokens.cacheRead));
  const cacheWrite = positive(reported.inputTokens.cacheWrite);
  const usd = price ? costOf(price, { input, cacheRead, cacheWrite, output }) : 0;
  return { inputTokens: input, cachedTokens: cacheRead, outputTokens: output, usd };
}

export function estimateInput({ messages, tools }: Pick<ModelRequest, "messages" | "tools">): number {
  return messages.reduce((sum, message) => sum + estimateMessage(message), estimateText(JSON.stringify(tools)));
}

/** No tokenizer makes more than a token of a byte. */
export function mostInput(request: ModelRequest): number {
  return request.mostInputTokens ?? inputBytes(request);
}

/** About the size of the request's texts, and never less. */
export function inputBytes(request: Pick<ModelRequest, "messages" | "tools">): number {
  return BYTES_PER_TOKEN * estimateInput(request);
}

function estimateMessage(message: Message): number {
  const more = message.role === "assistant" ? [message.reasoning ?? "", ...message.calls.map(({ json }) => json)] : [];
  const images = message.role === "assistant" ? 0 : (message.images?.length ?? 0);
  const fixed = TOKENS_PER_MESSAGE + images * TOKENS_PER_IMAGE;
  return [message.text, ...more].reduce((sum, text) => sum + estimateText(text), fixed);
}

function estimateText(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function positive(count = 0): number {
  return Math.max(0, Math.round(count));
}
