import type { Ranges } from "../../kernel/model/sampling.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ModelSettings } from "./settings.ts";

/** They refuse a temperature and `max_tokens`, behind a proxy too. */
export const OPENAI_REASONER = /^(gpt-[5-9]|o\d)/;

export function rangesOf(settings: ModelSettings, endpoint: Endpoint): Ranges {
  return { temperature: temperatureRange(settings, endpoint), effort: effortRange(settings) };
}

/** Every provider that takes a temperature takes one from 0 to 1. */
function temperatureRange(settings: ModelSettings, { id }: Endpoint): Ranges["temperature"] {
  const { temperature: own, temperature_range } = settings;
  if (own === undefined && !temperature_range && OPENAI_REASONER.test(id)) return undefined;
  const [low = 0, high = Math.max(1, own ?? 0)] = temperature_range ?? [];
  return { own, low, high };
}

/** Unless the user gives a range, a harness may only lower the effort, and not below what every reasoning model has. */
function effortRange({ reasoning_effort: own, effort_range }: ModelSettings): Ranges["effort"] {
  const [low = "low", high = own] = effort_range ?? [];
  return high && { own, low, high };
}
