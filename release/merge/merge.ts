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
import { BudgetError } from "../../measure/budget.ts";
import { eventHead, type MergeEvent, readLog } from "../../workspace/log.ts";
import type { Merge } from "../../workspace/outcomes.ts";
import { affordableRollouts, logEvent, type Setting, upTo } from "../../workspace/setting.ts";
import { divideBudget, FEWEST_FOR_MERGE } from "../../workspace/shares.ts";
import { labels, points } from "../../workspace/wording.ts";
import { type Branches, combine, readBranches, undoing } from "../integrate/branches.ts";
import { integrate, labelOf } from "../integrate/epoch.ts";
import { type Combinations, canInform, measureCombinations, unmeasuredCombinations } from "./combinations.ts";
import { type Admitted, type Contender, gated, readPlans } from "./contenders.ts";
import { chooseUnmeasured, measureFinalists, type Selection } from "./finalists.ts";
import { tagReleases } from "./tag.ts";

/** Of a merge's rollouts. The finalists get the rest, or all if these shares could inform nothing. */
const SHARES = { combinations: 0.3, integration: 0.3 };

export interface MergeOptions {
  /** The most rollouts to spend. Left out, it is what the budget covers once `eval` is paid for. */
  allowance?: number;
}

/** Fixed before the first rollout, so that a resumed merge does just what the killed one did. */
const planSchema = z.object({ format: z.literal(1), rollouts: z.number(), spentBefore: z.number() });
type Plan = z.infer<typeof planSchema>;

interface Findings extends Selection {
  combinations: Combinations;
  /** The integration epoch's. */
  verdicts: Verdict[];
  refused: Merge["conflicts"];
}

/** From the search's branches to tagged releases, on validation tasks. Merging the same branches again is free. */
export async function mergeBranches(setting: Setting, { allowance }: MergeOptions = {}): Promise<MergeEvent> {
  const { workspace, lab, splits } = setting;
  await checkSetting(setting);
  const branches = await readBranches(workspace.repository);
  const plans = await readPlans(workspace.repository, branches);
  branches.conflicts.push(...plans.refused);
  if (branches.heads.size + plans.contenders.length === 0) throw nothingToMerge(branches);
  const inputs = [
    branches.base.hash,
    branches.pieces.map(({ edit }) => edit),
    splits.validation.map(({ hash }) => hash),
    ...plans.contenders.map(({ harness, from }) => [from?.plan, harness.hash]),
  ];
  const rules = [lab.solver.hash, workspace.config.reward, workspace.config.max_steps, allowance];
  const id = hashOf(inputs, rules).slice(0, 8);
  const logged = (key: string): MergeEvent | undefined =>
    readLog(workspace).find((event): event is MergeEvent => event.type === "merge" && event.key === key);
  const done = logged(labelOf(id));
  if (done) return retagged(setting, done);

  const share = divideBudget(setting).merge;
  const plan = planOf(setting, id, allowance, share.rollouts);
  if (plan) {
    setting.onPlan?.(plan.rollouts);
    try {
      const own = allowance === undefined ? upTo(setting, share.upTo) : setting;
      return await release(setting, branches, labelOf(id), await measure(own, branches, plans, id, plan));
    } catch (error) {
      if (!(error instanceof BudgetError) || allowance !== undefined) throw error;
    }
  }
  // Under a key of its own, so that the same branches are measured once the budget is raised.
  const key = `${labelOf(id)} unmeasured`;
  const earlier = logged(key);
  if (earlier) return retagged(setting, earlier);
  const combinations = unmeasuredCombinations(branches);
  const all = [{ harness: combine(branches, combinations.best) }, ...plans.contenders];
  const { contenders, refused } = await gated(branches.base, splits, all);
  const selection = chooseUnmeasured(setting, contenders);
  return release(setting, branches, key, { ...selection, combinations, verdicts: [], refused });
}

/** Gives `undefined` if the budget has no share for a merge. */
function planOf(setting: Setting, id: string, allowance: number | undefined, share: number): Plan | undefined {
  const { workspace, lab } = setting;
  const path = join(workspace.stateDir, "merges", `${id}.json`);
  if (existsSync(path)) return readJson(path, planSchema);
  if (allowance !== undefined) {
    if (allowance < FEWEST_FOR_MERGE) throw new InputError(`--allowance must be at least ${FEWEST_FOR_MERGE}.`);
    const left = affordableRollouts(setting);
    if (left < allowance) throw lab.budget.shortOf(`it covers ${left} more rollouts, and merge needs ${allowance}`);
  }
  const plan: Plan = { format: 1, rollouts: allowance ?? share, spentBefore: lab.budget.spent.rollouts };
  if (plan.rollouts === 0) return undefined;
  writeJson(path, plan);
  return plan;
}

async function measure(
  setting: Setting,
  branches: Branches,
  plans: Admitted,
  id: string,
  { rollouts, spentBefore }: Plan,
): Promise<Findings> {
  const { splits } = setting;
  const tasks = splits.validation.length;
  let combinations = unmeasuredCombinations(branches);
  let verdicts: Verdict[] = [];
  let used = 0;
  if (branches.heads.size > 0 && canInform(SHARES.combinations * rollouts, tasks)) {
    const forCombinations = Math.min(SHARES.combinations * rollouts, 2 * 2 ** branches.heads.size * tasks);
    const forEpoch = Math.floor(SHARES.integration * rollouts);
    combinations = await measureCombinations(setting, branches, labelOf(id), forCombinations);
    const { design, best: modules, witnesses } = combinations;
    used = design.cells * design.blocks + forEpoch;
    const ceiling = spentBefore + used;
    verdicts = await integrate(setting, { branches, modules, id, rollouts: forEpoch, ceiling, witnesses });
  }
  const { best, others } = combinations;
  const combined = [best, ...others].map((modules) => ({ harness: combine(branches, modules) }));
  const all: Contender[] = [];
  for (const contender of [...combined, ...plans.contenders]) {
    const { harness } = await withAccepted(contender.harness, combine(branches, best), verdicts);
    all.push({ ...contender, harness });
  }
  const { contenders, refused } = await gated(branches.base, splits, all);
  const selection = await measureFinalists(setting, branches.base, contenders, labelOf(id), rollouts - used);
  return { ...selection, combinations, verdicts, refused };
}

async function release(setting: Setting, branches: Branches, key: string, findings: Findings): Promise<MergeEvent> {
  const { workspace, lab } = setting;
  const { sample, baseScore, finalists, choices, combinations, verdicts, refused } = findings;
  const { design, effects, interactions } = combinations;
  const releases = await tagReleases(workspace, branches, choices, labels({ ...sample, ...lab.solver }));
  const event: MergeEvent = {
    ...eventHead(lab, key),
    ...sample,
    type: "merge",
    modelHash: lab.solver.hash,
    unmeasured: baseScore ? undefined : true,
    base: { commit: branches.baseCommit, harness: branches.base.hash, score: baseScore },
    design,
    effects,
    interactions,
    conflicts: [...branches.conflicts, ...refused],
    dropped: droppedOf(branches, combinations, verdicts, releases),
    integration: verdicts
      .filter(({ restoresBase }) => !restoresBase)
      .map(({ id, title, decision }) => ({ id, title, accepted: decision === "accepted" })),
    finalists,
    releases,
  };
  logEvent(setting, event);
  return retagged(setting, event);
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
