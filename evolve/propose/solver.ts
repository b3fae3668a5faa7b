import type { ModelInfo } from "../../kernel/model/model.ts";
import { mean, sum } from "../../kernel/support/collections.ts";
import { percent } from "../../kernel/support/format.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import type { Config } from "../../workspace/config.ts";
import type { Casebook } from "./casebook.ts";

/** The solver, its prices, its cache and its limits, in Markdown. */
export function describeSolver(info: ModelInfo, config: Config, { given, source }: Casebook): string {
  const usages = given.map(({ usage }) => usage);
  const input = sum(usages.map(({ inputTokens }) => inputTokens));
  const deadlines = source.tasks.flatMap(({ stages }) => stages.map(({ agent }) => agent.timeoutSeconds));
  const isPriced = info.price !== undefined && info.price.input + info.price.output > 0;
  return renderPrompt("evolve/propose/prompts/solver.md", {
    ...info,
    isNative: info.protocol === "native",
    price: isPriced && info.price,
    temperature: `${config.solver?.temperature ?? "the provider's default"}`,
    effort: config.solver?.reasoning_effort,
    maxSteps: config.max_steps,
    deadline: deadlines.length > 0 && Math.min(...deadlines),
    measured: given.length > 0 && {
      steps: mean(given.map(({ steps }) => steps)).toFixed(1),
      inputTokens: Math.round(input / given.length),
      cached: percent(sum(usages.map(({ cachedTokens }) => cachedTokens)) / Math.max(1, input)),
      outputTokens: Math.round(mean(usages.map(({ outputTokens }) => outputTokens))),
      usd: isPriced && mean(usages.map(({ usd }) => usd)).toPrecision(2),
    },
  });
}
