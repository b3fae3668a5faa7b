import type { Price } from "./model.ts";

/** What is known of a model, from the table below or from its server. */
export interface ModelFacts {
  contextTokens?: number;
  maxOutputTokens?: number;
  price?: Price;
}

export interface TokenCounts {
  /** Cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

type Row = [
  contextTokens: number,
  maxOutputTokens: number,
  input: number,
  cachedInput: number,
  cacheWrite: number,
  output: number,
  longContext?: Price["longContext"],
];

const OVER_272K = { above: 272_000, input: 2, output: 1.5 };

/** List prices as of January 2027. DeepSeek's are its peak-hour prices. */
const TABLE: Record<string, Row> = {
  "anthropic/claude-haiku-4-5": [200_000, 64_000, 1, 0.1, 1.25, 5],
  "anthropic/claude-haiku-5-5": [1_000_000, 128_000, 0.1, 0.01, 0.125, 0.5, { above: 100_000, input: 5, output: 5 }],
  "anthropic/claude-sonnet-4-6": [1_000_000, 128_000, 3, 0.3, 3.75, 15],
  "anthropic/claude-sonnet-5": [1_000_000, 128_000, 2, 0.2, 2.5, 10],
  "anthropic/claude-sonnet-5-5": [1_000_000, 128_000, 2, 0.1, 2.5, 10],
  "anthropic/claude-opus-4-5": [200_000, 64_000, 5, 0.5, 6.25, 25],
  "anthropic/claude-opus-4-6": [1_000_000, 128_000, 5, 0.5, 6.25, 25],
  "anthropic/claude-opus-4-7": [1_000_000, 128_000, 5, 0.5, 6.25, 25],
  "anthropic/claude-opus-4-8": [1_000_000, 128_000, 5, 0.5, 6.25, 25],
  "anthropic/claude-opus-5": [1_000_000, 128_000, 5, 0.5, 6.25, 25],
  "anthropic/claude-opus-5-5": [1_000_000, 128_000, 4, 0.2, 5, 20],
  "anthropic/claude-fable-5": [1_000_000, 128_000, 10, 1, 12.5, 50],
  "anthropic/claude-fable-5-1": [1_000_000, 128_000, 10, 0.25, 12.5, 50],
  "anthropic/claude-fable-5-2": [1_000_000, 128_000, 8, 0.2, 10, 40],
  "deepseek/deepseek-flash": [1_000_000, 393_216, 0.3, 0.006, 0.3, 1.2],
  "deepseek/deepseek-v4-pro": [1_000_000, 393_216, 1.32, 0.044, 1.32, 3.96],
  "openai/gpt-4o": [128_000, 16_384, 2.5, 1.25, 2.5, 10],
  "openai/gpt-4o-mini": [128_000, 16_384, 0.15, 0.075, 0.15, 0.6],
  "openai/gpt-4.1": [1_047_576, 32_768, 2, 0.5, 2, 8],
  "openai/gpt-4.1-mini": [1_047_576, 32_768, 0.4, 0.1, 0.4, 1.6],
  "openai/gpt-5": [272_000, 128_000, 1.25, 0.125, 1.25, 10],
  "openai/gpt-5-mini": [272_000, 128_000, 0.25, 0.025, 0.25, 2],
  "openai/gpt-5-nano": [272_000, 128_000, 0.05, 0.005, 0.05, 0.4],
  "openai/gpt-5.1": [272_000, 128_000, 1.25, 0.125, 1.25, 10],
  "openai/gpt-5.2": [272_000, 128_000, 1.75, 0.175, 1.75, 14],
  "openai/gpt-5.3-codex": [272_000, 128_000, 1.75, 0.175, 1.75, 14],
  "openai/gpt-5.4": [1_050_000, 128_000, 2.5, 0.25, 2.5, 15, OVER_272K],
  "openai/gpt-5.4-mini": [272_000, 128_000, 0.75, 0.075, 0.75, 4.5],
  "openai/gpt-5.4-nano": [272_000, 128_000, 0.2, 0.02, 0.2, 1.25],
  "openai/gpt-5.5": [1_050_000, 128_000, 5, 0.5, 5, 30, OVER_272K],
  "openai/gpt-5.6": [922_000, 128_000, 5, 0.5, 6.25, 30, OVER_272K],
  "openai/gpt-5.6-luna": [922_000, 128_000, 0.2, 0.02, 0.25, 1.2, OVER_272K],
  "openai/gpt-5.6-sol": [922_000, 128_000, 5, 0.5, 6.25, 30, OVER_272K],
  "openai/gpt-5.6-terra": [922_000, 128_000, 2, 0.2, 2.5, 12, OVER_272K],
  "openai/gpt-6-astra": [922_000, 128_000, 10, 1, 12.5, 50, OVER_272K],
  "openai/gpt-6-luna": [922_000, 128_000, 0.1, 0.01, 0.125, 0.5, OVER_272K],
  "openai/gpt-6-sol": [922_000, 128_000, 2, 0.2, 2.5, 10, OVER_272K],
  "openai/gpt-6.1-sol": [922_000, 128_000, 2, 0.1, 2.5, 10, OVER_272K],
  "openai/gpt-6.1-terra": [922_000, 128_000, 1, 0.05, 1.25, 5, OVER_272K],
  "openai/gpt-6.2-astra": [922_000, 128_000, 8, 0.4, 10, 40, OVER_272K],
  "openai/gpt-6.2-sol": [922_000, 128_000, 2, 0.1, 2.5, 10, OVER_272K],
  "openai/gpt-6.3-astra": [922_000, 128_000, 8, 0.4, 10, 40, OVER_272K],
};

/** Only Anthropic's dated names share a row: OpenAI has priced two snapshots of one model differently. */
export function knownFacts(name: string): ModelFacts {
  const row = TABLE[name.replace(/^(anthropic\/.+)-\d{8}$/, "$1")];
  if (!row) return {};
  const [contextTokens, maxOutputTokens, input, cachedInput, cacheWrite, output, longContext] = row;
  return { contextTokens, maxOutputTokens, price: { input, cachedInput, cacheWrite, output, longContext } };
}

/** In dollars. */
export function costOf(price: Price, { input, cacheRead, cacheWrite, output }: TokenCounts): number {
  const scale = price.longContext && input > price.longContext.above ? price.longContext : { input: 1, output: 1 };
  const uncached = Math.max(0, input - cacheRead - cacheWrite);
  const prompt = uncached * price.input + cacheRead * price.cachedInput + cacheWrite * price.cacheWrite;
  return (prompt * scale.input + output * price.output * scale.output) / 1e6;
}
