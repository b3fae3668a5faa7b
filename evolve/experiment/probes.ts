import type { Proposal } from "../../gates/verdict.ts";
import { retry } from "../../gates/witness.ts";
import { mechanismIdOf, moduleOf } from "../../kernel/harness/harness.ts";
import type { Lab } from "../../measure/lab.ts";
import type { Witness } from "../../measure/replay.ts";
import { paramsOf, scaled, withParam } from "../catalog/params.ts";
import type { Brief } from "../propose/proposer.ts";

const ORIGIN = { author: "warm-up", tasksRead: [] };
const SCALINGS = { Double: 2, Halve: 0.5 };

/**
 * A warm-up round's controlled edits: one removal, and one parameter doubled or halved. The least tried go first and
 * verdicts play no part, so that one noisy loss cannot close a direction.
 */
export async function probesFor(lab: Lab, brief: Brief, witnesses: readonly Witness[]): Promise<Proposal[]> {
  const timesTried = ({ title }: Proposal): number => brief.tried.filter((tried) => tried.title === title).length;

  /** A probe that reaches no trial, or crashes, would measure nothing. */
  async function firstThatMeasures(probes: Proposal[]): Promise<Proposal[]> {
    for (const probe of probes.sort((a, b) => timesTried(a) - timesTried(b))) {
      const reaches = (await retry(lab, brief.harness, probe, witnesses)).map(({ reach }) => reach);
      if (reaches.some(Boolean) && !reaches.some((reach) => reach?.crash)) return [probe];
    }
    return [];
  }

  return [...(await firstThatMeasures(removals(brief))), ...(await firstThatMeasures(scalings(brief)))];
}

function removals({ harness, module }: Brief): Proposal[] {
  const paths = Object.keys(harness.files).filter((path) => moduleOf(path) === module && mechanismIdOf(path));
  return paths.map((path) => ({
    module,
    ...ORIGIN,
    title: `Remove ${mechanismIdOf(path)}`,
    rationale: "A warm-up probe: if the mechanism earns its place, the harness does worse without it.",
    edit: { [path]: null },
  }));
}

function scalings({ harness, module }: Brief): Proposal[] {
  return Object.entries(SCALINGS).flatMap(([verb, factor]) =>
    paramsOf(harness, module)
      .filter((param) => scaled(param, factor) !== param.value)
      .map((param) => ({
        module,
        ...ORIGIN,
        title: `${verb} ${param.name} of ${param.mechanism}`,
        rationale: `A warm-up probe: if ${param.value} is the right amount, ${scaled(param, factor)} does no better.`,
        edit: withParam(harness, param.path, param.name, scaled(param, factor)),
      })),
  );
}
