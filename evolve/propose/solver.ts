import type { ModelInfo, Price } from "../../kernel/model/model.ts";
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
  const price = priceView(info.price);
  return renderPrompt("evolve/propose/prompts/solver.md", {
    ...info,
    isNative: info.protocol === "native",
    price,
    allowed: allowedOf(info),
    temperature: `${config.solver?.temperature ?? "the provider's default"}`,
    effort: config.solver?.reasoning_effort,
    maxSteps: config.max_steps,
    deadline: deadlines.length > 0 && Math.min(...deadlines),
    measured: given.length > 0 && {
      steps: mean(given.map(({ steps }) => steps)).toFixed(1),
      inputTokens: Math.round(input / given.length),
      cached: percent(sum(usages.map(({ cachedTokens }) => cachedTokens)) / Math.max(1, input)),
      outputTokens: Math.round(mean(usages.map(({ outputTokens }) => outputTokens))),
      usd: price && mean(usages.map(({ usd }) => usd)).toPrecision(2),
    },
  });
}

function allowedOf({ ranges, helper, seesImages }: ModelInfo): string {
  const settings = (["temperature", "effort"] as const).map((name) => {
    const range = ranges?.[name];
    return ranges ? (range ? `${name} from ${range.low} to ${range.high}` : `no other ${name}`) : `any ${name}`;
  });
  const helps = helper
    ? `the helper model ${helper.name} (${priceView(helper.price) ?? "no price"})`
    : "no helper model";
  return [...settings, helps, seesImages ? "images" : "no images"].join("; ");
}

function priceView(price?: Price): string | undefined {
  if (!price || price.input + price.output === 0) return undefined;
  const { input, cachedInput, cacheWrite, output } = price;
  return `for a million tokens, $${input} in, $${cachedInput} read from the cache, $${cacheWrite} written to it, $${output} out`;
}
