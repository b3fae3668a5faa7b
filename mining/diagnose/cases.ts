import { latest } from "../pairs/buckets.ts";
import type { Survey } from "../pairs/survey.ts";
import type { Case } from "./digest.ts";

/** One case a bucket, the most telling first: close pairs, then lone failures, then successes that waste steps. */
export function casesOf(surveys: readonly Survey[]): Case[] {
  const paired = surveys.filter(({ pair }) => pair).sort((a, b) => (b.pair?.closeness ?? 0) - (a.pair?.closeness ?? 0));
  const rest = surveys.filter(({ pair }) => !pair);
  return [...paired.map(pairCase), ...rest.flatMap(failureCase), ...rest.flatMap(wasteCase)];
}

function pairCase({ bucket, pair }: Survey): Case {
  const failure = bucket.failed.find(({ name }) => name === pair?.failure);
  const success = [...bucket.passed, ...bucket.borrowed].find(({ name }) => name === pair?.success);
  return { task: bucket.task, subject: "failure", rollouts: { failure, success }, parting: pair?.parting };
}

function failureCase({ bucket, evidence }: Survey): Case[] {
  const traced = evidence.failures.filter(({ turns }) => turns > 0).map(({ trial }) => trial);
  return latest(traced, 1).map((failure) => ({ task: bucket.task, subject: "failure", rollouts: { failure } }));
}

function wasteCase({ bucket, evidence }: Survey): Case[] {
  if (bucket.failed.length > 0) return [];
  const [longest, ...others] = evidence.successes.toSorted((a, b) => b.turns - a.turns);
  if (!longest) return [];
  const wasteful =
    [...longest.signals.keys()].some(({ waste }) => waste) || others.some(({ turns }) => 2 * turns < longest.turns);
  return wasteful ? [{ task: bucket.task, subject: "success", rollouts: { success: longest.trial } }] : [];
}
