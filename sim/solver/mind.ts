import { sum } from "../../kernel/support/collections.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import type { Message, Tool } from "../../modules/contract.ts";
import { restates, tokensIn } from "./cues.ts";
import { DRIFT_TOKENS, HAYSTACK_TOKENS } from "./rates.ts";
import type { Script } from "./script.ts";
import { type Transcript, transcriptOf } from "./transcript.ts";

/** A number in [0, 1) that depends on the seed and the question alone, so no draw disturbs another. */
export type Luck = (question: string) => number;

/** All that one reply is decided from. */
export interface Mind extends Transcript {
  script: Script;
  messages: readonly Message[];
  tools: readonly Tool[];
  luck: Luck;
  /** Scales the chance of each fault. */
  strain: number;
}

export function luckOf(seed: number): Luck {
  return (question) => seedOf(seed, question) / 2 ** 32;
}

export function mindOf(messages: readonly Message[], tools: readonly Tool[], script: Script, luck: Luck): Mind {
  const stated = messages.findLastIndex(({ role, text }) => role !== "assistant" && restates(text, script.instruction));
  const drift = Math.min(1.5, tokensOf(messages.slice(stated + 1)) / DRIFT_TOKENS);
  const strain = script.difficulty * (1 + drift);
  return { ...transcriptOf(messages, script), script, messages, tools, luck, strain };
}

export function happens(mind: Mind, event: string, chance: number): boolean {
  return mind.luck(event) < chance;
}

export function errs(mind: Mind, fault: string, chance: number): boolean {
  return happens(mind, fault, Math.min(0.9, chance * mind.strain));
}

/** Whether it can use a value. One that it has not used yet must be in view, and gets lost among much other text. */
export function recalls(mind: Mind, value: string): boolean {
  const uses = (step: number): boolean => mind.script.steps[step]?.needs.includes(value) ?? false;
  if (mind.exchanges.some(({ move }) => move?.kind === "right" && uses(move.step))) return true;
  const shown = mind.messages.findLastIndex(({ role, text }) => role !== "assistant" && text.includes(value));
  if (shown < 0) return false;
  const haystack = tokensOf(mind.messages.slice(shown)) / HAYSTACK_TOKENS;
  return happens(mind, "recall", 1 / (1 + haystack ** 2));
}

export function tokensOf(messages: readonly Message[]): number {
  const calls = messages.flatMap((message) => (message.role === "assistant" ? message.calls : []));
  return sum([...messages.map(({ text }) => 4 + tokensIn(text)), ...calls.map(({ json }) => tokensIn(json))]);
}
