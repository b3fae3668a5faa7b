import { sum } from "../../kernel/support/collections.ts";
import type { Rule } from "./constants.ts";

/** One way that an author may be, as the chance of each effect for its edits: none, each rescue, then each break. */
interface Kind {
  logWeight: number;
  chances: number[];
}

/** Dirichlet weights on the shares that help and harm, a log-normal one on the mean size, and exponential sizes. */
export function kindsOf(author: string, rule: Rule): Kind[] {
  const known = KINDS.get(rule) ?? new Map<string, Kind[]>();
  KINDS.set(rule, known.set(author, known.get(author) ?? allKinds(author, rule)));
  return known.get(author) as Kind[];
}
const KINDS = new WeakMap<Rule, Map<string, Kind[]>>();

function allKinds(author: string, rule: Rule): Kind[] {
  const { sizes, authorWeight: weight, size } = rule;
  const expected = author === "catalog" ? rule.catalog : rule.newAuthor;
  const edges = [0, ...sizes.slice(1).map((next, index) => (next + (sizes[index] as number)) / 2), Infinity];
  return rule.helpShares.flatMap((helps) =>
    rule.harmShares.flatMap((harms) =>
      (helps + harms < 0.97 ? rule.meanSizes : []).map((mean) => {
        const above = edges.map((edge) => Math.exp(-edge / mean));
        const ofSize = sizes.map((_, index) => (above[index] as number) - (above[index + 1] as number));
        const logWeight =
          (weight * expected.helps - 0.5) * Math.log(helps) +
          (weight * expected.harms - 1) * Math.log(harms) +
          (weight * (1 - expected.helps - expected.harms) - 1) * Math.log(1 - helps - harms) -
          (Math.log(mean / size.typical) / size.spread) ** 2 / 2;
        return {
          logWeight,
          chances: [1 - helps - harms, ...[helps, harms].flatMap((share) => ofSize.map((one) => one * share))],
        };
      }),
    ),
  );
}

/** For each of an author's edits, the chance of each effect given the evidence on all the others. Not normalized. */
export function priorsGiven(kinds: readonly Kind[], likelihoods: readonly Float64Array[]): Float64Array[] {
  const fits = kinds.map(({ chances }) => likelihoods.map((likelihood) => dot(chances, likelihood)));
  const logs = kinds.map(({ logWeight }, kind) => logWeight + sum((fits[kind] as number[]).map(Math.log)));
  const best = Math.max(...logs);
  const priors = likelihoods.map(({ length }) => new Float64Array(length));
  kinds.forEach(({ chances }, kind) => {
    const weight = Math.exp((logs[kind] as number) - best);
    if (weight < 1e-5) return;
    priors.forEach((prior, edit) => {
      const share = weight / (fits[kind]?.[edit] as number);
      for (let at = 0; at < prior.length; at++) prior[at] = (prior[at] as number) + share * (chances[at] as number);
    });
  });
  return priors;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] as number) * (b[at] as number);
  return total;
}
