import { type AnthropicLanguageModelOptions, createAnthropic } from "@ai-sdk/anthropic";
import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import type { Call, Client } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";
import { httpFetch } from "./http.ts";

type Thinking = Pick<AnthropicLanguageModelOptions, "thinking" | "effort">;
type Effort = Call["effort"];

const BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };
const LEAST_BUDGET = 1024;
const BUDGET_SHARE = { minimal: 0, low: 0.125, medium: 0.25, high: 0.5, xhigh: 0.75, max: 0.75 };

/** Anthropic's Messages API. */
export function messagesClient({ url, id, key }: Endpoint): Client {
  // Anthropic's own clients take a base URL without the version.
  const baseURL = url.endsWith("/v1") ? url : `${url}/v1`;
  // Given no key, the SDK would read ANTHROPIC_API_KEY itself and send it to any URL.
  const model = createAnthropic({ baseURL, apiKey: key?.value ?? "none", fetch: httpFetch })(id);
  return async (call) => {
    const anthropic = thinkingOptions(id, call.effort, call.maxOutputTokens);
    const { thinking } = anthropic;
    // The SDK adds a thinking budget on top of the limit.
    const budget = thinking && "budgetTokens" in thinking ? (thinking.budgetTokens ?? 0) : 0;
    return model.doGenerate({
      ...call,
      prompt: withBreakpoints(call.prompt),
      maxOutputTokens: call.maxOutputTokens - budget,
      providerOptions: { anthropic },
    });
  };
}

function thinkingOptions(id: string, effort: Effort, maxOutputTokens: number): Thinking {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?/.exec(id) ?? [];
  const version = Number(`${major}.${minor}`);
  const level = effort === "none" || effort === "minimal" ? "low" : effort;
  // These models always think, and refuse signed thinking once a mechanism has rewritten what came before it.
  if (version > 5) {
    return { thinking: { type: "adaptive", blockBinding: { prefixMismatchBehavior: "drop_block" } }, effort: level };
  }
  if (!effort) return {};
  if (effort === "none") return { thinking: { type: "disabled" } };
  if (version >= 4.6) return { thinking: { type: "adaptive" }, effort: level };
  const budgetTokens = Math.max(LEAST_BUDGET, Math.floor(maxOutputTokens * BUDGET_SHARE[effort]));
  return { thinking: { type: "enabled", budgetTokens } };
}

/**
 * Marks the system prompt, the end, and the last request's end, since the cache looks back only 20 blocks.
 * A lone question is not marked: writing it to the cache costs extra and nothing would read it.
 */
function withBreakpoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  if (prompt.length === 1) return prompt;
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  return prompt.map(
    (message, index): LanguageModelV3Message =>
      marked.includes(index) ? { ...message, providerOptions: BREAKPOINT } : message,
  );
}
