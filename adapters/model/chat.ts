import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, type LanguageModelV3, type LanguageModelV3Content } from "@ai-sdk/provider";
import { z } from "zod";
import type { Call, Client, Generated } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";
import { httpFetch } from "./http.ts";
import { OPENAI_REASONER } from "./ranges.ts";
import type { ModelSettings } from "./settings.ts";

type Body = Record<string, unknown>;
type ChatMessage = { role: string; content: unknown; reasoning_content?: string };

const amount = z.number().nonnegative().optional().catch(undefined);

/** What servers add to OpenAI's answer, and the SDK leaves out. */
const extrasSchema = z.object({
  choices: z.array(
    z.object({
      error: z.unknown().optional(),
      message: z.object({
        reasoning_content: z.string().nullish(),
        reasoning: z.string().nullish(),
        reasoning_details: z.array(z.json()).nullish().catch(undefined),
      }),
    }),
  ),
  usage: z
    .object({
      total_tokens: amount,
      prompt_cache_hit_tokens: amount,
      prompt_tokens_details: z.object({ cache_write_tokens: amount }).nullish(),
      cost: amount,
      is_byok: z.boolean().nullish(),
      cost_details: z.object({ upstream_inference_cost: amount }).nullish(),
    })
    .nullish(),
});

/** Chat Completions, which every OpenAI-compatible server speaks. */
export function chatClient(endpoint: Endpoint, settings: ModelSettings): Client {
  const modelAt = (effort: Call["effort"]): LanguageModelV3 =>
    createOpenAICompatible({
      name: "chat",
      baseURL: endpoint.url,
      apiKey: endpoint.key?.value,
      transformRequestBody: (body) => ({ ...adapted(body, endpoint, effort), ...settings.extra_body }),
      fetch: httpFetch,
    }).chatModel(endpoint.id);
  return async (call) => withExtras(await modelAt(call.effort).doGenerate(call), endpoint);
}

function adapted(body: Body, { provider, id }: Endpoint, effort: Call["effort"]): Body {
  const messages = body.messages as ChatMessage[];
  if (provider === "openrouter") {
    if (id.startsWith("anthropic/") && messages.length > 1) markForCache(messages);
    // Left on, compression drops the middle of a long history where it should report an overflow.
    return { ...body, reasoning: effort && { effort }, plugins: [{ id: "context-compression", enabled: false }] };
  }
  if (provider === "deepseek") {
    // With tools, thinking mode refuses an assistant message that lacks the field.
    for (const message of messages) if (body.tools && message.role === "assistant") message.reasoning_content ??= " ";
    return effort === "none" ? { ...body, thinking: { type: "disabled" } } : { ...body, reasoning_effort: effort };
  }
  const limit = OPENAI_REASONER.test(id) && { max_tokens: undefined, max_completion_tokens: body.max_tokens };
  return { ...body, ...limit, reasoning_effort: effort };
}

/** The last message may be a note for one call, which no later request repeats, so the last turn's start is marked too. */
function markForCache(messages: ChatMessage[]): void {
  const beforeReply = messages[messages.findLastIndex(({ role }) => role === "assistant") - 1];
  for (const message of new Set([messages[0], beforeReply, messages.at(-1)])) {
    if (!message) continue;
    const parts = Array.isArray(message.content) ? message.content : [{ type: "text", text: message.content }];
    message.content = parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } });
  }
}

function withExtras(result: Generated, { provider, url }: Endpoint): Generated {
  const { choices: [choice] = [], usage } = extrasSchema.safeParse(result.response?.body).data ?? {};
  // OpenRouter, vLLM and DeepSeek can report a fault with status 200.
  if (choice?.error || ["error", "abort", "insufficient_system_resource"].includes(result.finishReason.raw ?? "")) {
    const responseBody = JSON.stringify({ error: choice?.error ?? `The reply ended with ${result.finishReason.raw}` });
    throw new APICallError({ message: "", url, requestBodyValues: {}, statusCode: 200, responseBody });
  }
  const { inputTokens, outputTokens } = result.usage;
  inputTokens.cacheRead ||= usage?.prompt_cache_hit_tokens;
  inputTokens.cacheWrite = usage?.prompt_tokens_details?.cache_write_tokens;
  // Some servers count reasoning beside the completion, or in the total alone.
  const { total: completion = 0, reasoning = 0 } = outputTokens;
  if (reasoning > completion) outputTokens.total = completion + reasoning;
  if (inputTokens.total && usage?.total_tokens) {
    outputTokens.total = Math.max(outputTokens.total ?? 0, usage.total_tokens - inputTokens.total);
  }
  const upstream = (usage?.is_byok && usage.cost_details?.upstream_inference_cost) || 0;
  return {
    ...result,
    content: result.content.map(withThoughtSignature),
    fields: choice && reasoningFields(choice.message),
    usd: provider === "openrouter" && usage?.cost !== undefined ? usage.cost + upstream : undefined,
  };
}

/** Reasoning goes back under the name that it came by: servers ignore or refuse the others. */
function reasoningFields(message: z.infer<typeof extrasSchema>["choices"][number]["message"]): Generated["fields"] {
  if (message.reasoning_details?.length) return { reasoning_details: message.reasoning_details };
  return message.reasoning && !message.reasoning_content ? { reasoning: message.reasoning } : undefined;
}

/** The SDK reports Gemini's signature under the provider's name, but reads it back under `google`. */
function withThoughtSignature(part: LanguageModelV3Content): LanguageModelV3Content {
  const google = part.providerMetadata?.chat;
  return google ? { ...part, providerMetadata: { google } } : part;
}
