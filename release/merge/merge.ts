import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { checkSetting } from "../../evolve/search/proposers.ts";
import { withAccepted } from "../../gates/merge-bar.ts";
import type { Verdict } from "../../gates/verdict.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { eventHead, type MergeEvent, readLog } from "../../workspace/log.ts";
import type { Merge } from "../../workspace/outcomes.ts";
import { affordableRollouts, logEvent, type Setting } from "../../workspace/setting.ts";
import { points } from "../../workspace/wording.ts";
import { type Branches, combine, readBranches, undoing } from "../integrate/branches.ts";
import { integrate, labelOf } from "../integrate/epoch.ts";
import { type Combinations, measureCombinations } from "./combinations.ts";
import { measureFinalists, release } from "./finalists.ts";

/** With budget to spare, a merge takes this many rollouts for each validation task. */
export const ROLLOUTS_PER_TASK = 24;
const FEWEST_ROLLOUTS = 30;
/** Of a merge's rollouts. The finalists get the rest. */
const SHARES = { combinations: 0.3, integration: 0.3 };

export interface MergeOptions {
  /** The most rollouts to spend. Left out, it is at most half of what the budget still covers. */
  allowance?: number;
}

/** Fixed before the first rollout, so that a resumed merge does just what the killed one did. */
const planSchema = z.object({
  format: z.literal(1),
  rollouts: z.number(),
  spentBefore: z.number(),
  /** Spent only if nothing would be released, when `eval` would have no use for it. */
  reserve: z.number().default(0),
});

/** From the modules' branches to tagged releases, on validation tasks. Merging the same branches again is free. */
export async function mergeBranches(setting: Setting, options: MergeOptions = {}): Promise<MergeEvent> {
  const { workspace, lab, splits } = setting;
  await checkSetting(setting);
  const branches = await readBranches(workspace.repository);
  if (branches.heads.size === 0) throw nothingToMerge(branches);
  const inputs = [
    branches.base.hash,
    branches.pieces.map(({ edit }) => edit),
    splits.validation.map(({ hash }) => hash),
  ];
  const rules = [lab.solver.hash, workspace.config.reward, workspace.config.max_steps, options.allowance];
  const id = hashOf(inputs, rules).slice(0, 8);
  const label = labelOf(id);
  const done = readLog(workspace).find(({ key }) => key === label);
  if (done?.type === "merge") return retagged(setting, done);

  const { rollouts, spentBefore, reserve } = planOf(setting, id, options.allowance);
  setting.onPlan?.(rollouts);
  const forCombinations = Math.min(
    SHARES.combinations * rollouts,
    2 * 2 ** branches.heads.size * splits.validation.length,
  );
  const forEpoch = Math.floor(SHARES.integration * rollouts);
  const combinations = await measureCombinations(setting, branches, label, forCombinations);
  const { design, effects, interactions, best, others, witnesses } = combinations;
  const used = design.cells * design.blocks + forEpoch;
  const epoch = { branches, modules: best, id, rollouts: forEpoch, ceiling: spentBefore + used, witnesses };
  const verdicts = await integrate(setting, epoch);

  const contenders = [];
  for (const modules of [best, ...others]) {
    contenders.push((await withAccepted(combine(branches, modules), combine(branches, best), verdicts)).harness);
  }
  let measured = await measureFinalists(setting, branches, contenders, label, rollouts - used);
  if (reserve > 0 && !measured.finalists.some(({ finalist }) => finalist.standing === "front")) {
    // A lucky base in a small sample must not undo the whole cycle. The trials so far count again.
    const more = 2 * measured.baseScore.trials + reserve;
    measured = await measureFinalists(setting, branches, contenders.slice(0, 1), label, more);
  }
  const releases = await release(setting, branches, measured);
  const event: MergeEvent = {
    ...{ ...eventHead(lab, label), type: "merge", ...measured.sample, design, effects, interactions, releases },
    modelHash: lab.solver.hash,
    base: { commit: branches.baseCommit, harness: branches.base.hash, score: measured.baseScore },
    conflicts: [...branches.conflicts, ...measured.refused],
    dropped: droppedOf(branches, combinations, verdicts, releases),
    integration: verdicts
      .filter(({ restoresBase }) => !restoresBase)
      .map(({ id, title, decision }) => ({ id, title, accepted: decision === "accepted" })),
    finalists: measured.finalists.map(({ finalist }) => finalist),
  };
  logEvent(setting, event);
  return retagged(setting, event);
}

function planOf(setting: Setting, id: string, allowance?: number): z.infer<typeof planSchema> {
  const { workspace, lab, splits } = setting;
  const path = join(workspace.stateDir, "merges", `${id}.json`);
  if (existsSync(path)) return readJson(path, planSchema);
  if (allowance !== undefined && allowance < FEWEST_ROLLOUTS)
    throw new InputError(`--allowance must be at least ${FEWEST_ROLLOUTS}.`);
  const left = affordableRollouts(setting);
  const rollouts =
    allowance ??
    Math.max(FEWEST_ROLLOUTS, Math.min(ROLLOUTS_PER_TASK * splits.validation.length, Math.floor(left / 2)));
  const needed = allowance ?? FEWEST_ROLLOUTS + Math.min(FEWEST_ROLLOUTS, 2 * splits.test.length);
  if (left < needed) {
    throw lab.budget.shortOf(
      `it covers ${left} more rollouts, and merge${allowance ? " needs" : " and eval need"} ${needed}`,
    );
  }
  const reserve = allowance === undefined ? Math.min(rollouts, Math.floor((left - rollouts) / 3)) : 0;
  const plan = { format: 1 as const, rollouts, reserve, spentBefore: lab.budget.spent.rollouts };
  writeJson(path, plan);
  return plan;
}

/** `lite`, `medium` and `heavy` move only once the evidence is in the log. */
async function retagged({ workspace }: Setting, event: MergeEvent): Promise<MergeEvent> {
  for (const { name, commit } of event.releases) await workspace.repository.tag(name, commit);
  return event;
}

function droppedOf(
  branches: Branches,
  { best, effects }: Combinations,
  verdicts: readonly Verdict[],
  releases: Merge["releases"],
): Merge["dropped"] {
  return branches.pieces.flatMap((piece) => {
    const { module, edit } = piece;
    const removal = verdicts.find(
      (one) => one.restoresBase && one.decision === "accepted" && isDeepStrictEqual(one.edit, undoing(branches, piece)),
    );
    const why = removal?.gates.at(-1)?.reasons[0]?.replace(/^accepted: /, "taken back, since ");
    const effect = effects.find(({ modules }) => modules.includes(module));
    const isUsed = [best, ...releases.map(({ modules }) => modules)].some((modules) => modules.includes(module));
    const reason =
      isUsed || !effect
        ? why
        : `the best combination leaves ${module} out; its main effect is ${points(effect.passRate)}`;
    return reason ? { module, paths: Object.keys(edit), reason } : [];
  });
}

function nothingToMerge({ conflicts: [conflict] }: Branches): InputError {
  return new InputError(
    conflict
      ? `Nothing can be merged. ${conflict.paths.join(", ")}: ${conflict.resolution}`
      : "No module's branch differs from the base, so there is nothing to merge. Run lorimer evolve --all first.",
  );
}
