import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { type Hearing, judge } from "../../gates/judge.ts";
import { type Check, NoVerdictError, type Proposal, type Verdict } from "../../gates/verdict.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import { applyEdits, type Edit, type Harness } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { EditEvent } from "../../workspace/log.ts";
import { branchOf, type Repository } from "../../workspace/repository.ts";
import { affordableRollouts, forSearch, type Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { isShipped } from "../catalog/edits.ts";
import { batchFrom, rollOutBatch } from "./batch.ts";
import { checkSetting } from "./proposers.ts";
import { editTrailer, recordVerdict } from "./record.ts";

/** The most rollouts that one edit gets by default, besides one recording of each validation task. */
export const DEFAULT_ALLOWANCE = 200;

export interface GateResult extends Pick<EditEvent, "verdict" | "gates" | "evidence" | "commit" | "simulated"> {
  accepted: boolean;
  failedGate: Check["gate"] | null;
  reasons: string[];
}

/** Gates the uncommitted edit in `harness/`. If it passes, it is committed and the module's branch is checked out. */
export async function gateUncommitted(
  setting: Setting,
  module: ModuleName,
  options: { title?: string; allowance?: number } = {},
): Promise<GateResult> {
  const { repository } = setting.workspace;
  const branch = branchOf(module);
  const edit = await repository.uncommitted();
  if (Object.keys(edit).length === 0)
    throw new InputError(`${repository.dir} has no uncommitted edit. Edit a file in ${module}/ first.`);
  const [parent, edited] = [await parentOf(repository, module, edit), await repository.harnessAt("HEAD")];
  const stale = Object.keys(edit).find((path) => parent.files[path] !== edited.files[path]);
  if (stale)
    throw new InputError(
      `The branch ${branch} has another version of ${stale}. Switch to that branch and make the edit there.`,
    );

  await checkSetting(setting);
  const title = options.title ?? `Edit ${Object.keys(edit).join(", ")}`;
  const proposal = { module, author: "hand", title, rationale: "", edit, tasksRead: [] };
  const result = await gateAlone(forSearch(setting), parent, proposal, options.allowance);
  if (result.accepted) await repository.switchTo(branch);
  return result;
}

/** Decides one edit now, and commits it to its module's branch if it passes. */
async function gateAlone(
  setting: Setting,
  parent: Harness,
  proposal: Proposal & { module: ModuleName },
  allowance: number = DEFAULT_ALLOWANCE,
): Promise<GateResult> {
  const { workspace, lab, splits } = setting;
  const { module, edit } = proposal;
  const id = idOf(module, parent, edit);
  const wanted = splits.validation.length + allowance;
  setting.onPlan?.(workspace.config.evolve.batch_tasks + wanted, affordableRollouts(setting));
  const hearing: Hearing = {
    lab,
    tasks: allTasks(splits),
    validation: splits.validation,
    base: parent,
    batch: () => trainingTrials(setting, parent, edit),
    allowance: (arrivals) => arrivals && rolloutsFor(setting, id, wanted),
    isLast: true,
    bar: "search",
    idOf: () => id,
    isShipped: () => isShipped(parent, proposal),
  };
  const { verdicts, cutShort } = await judge(hearing, [proposal]);
  if (cutShort) throw new NoVerdictError("benefit", cutShort);
  const verdict = verdicts.at(-1) as Verdict;
  const commit = verdict.decision === "accepted" ? { branch: branchOf(module), change: edit } : undefined;
  return resultOf(await recordVerdict(setting, { ...verdict, diff: diffOf(parent, edit) }, commit));
}

function idOf(module: ModuleName, parent: Harness, edit: Edit): string {
  return `${module}-${hashOf(parent.hash, edit).slice(0, 8)}`;
}

/** Stored, so that a resumed gate does just what the killed one did. Other caps get another answer. */
function rolloutsFor(setting: Setting, id: string, wanted: number): number {
  const { stateDir, config } = setting.workspace;
  const path = join(stateDir, "gates", `${hashOf(id, wanted, config.budget)}.json`);
  if (!existsSync(path)) writeJson(path, { format: 1, rollouts: Math.min(wanted, affordableRollouts(setting)) });
  return readJson(path, z.object({ format: z.literal(1), rollouts: z.number() })).rollouts;
}

/**
 * One batch, and whatever other training trials of the harness are stored: replaying those is free. A narrow edit can
 * miss them all by chance, so more tasks are recorded before it is said never to fire.
 */
async function trainingTrials(setting: Setting, parent: Harness, edit: Edit): Promise<Trial[]> {
  const { workspace, lab, splits } = setting;
  const { config, trialsDir } = workspace;
  const hashes = new Set(splits.train.map(({ hash }) => hash));
  const standsForParent = ({ harness, modelHash, taskHash, fork, outcome }: Trial): boolean =>
    harness === parent.hash && modelHash === lab.solver.hash && hashes.has(taskHash) && !fork && outcome !== "unscored";
  const record = async (tasks: number): Promise<Trial[]> => {
    await rollOutBatch(setting, parent, { batch: batchFrom(splits.train, 0, tasks, config.seed), attempts: 1 });
    return readTrials(trialsDir, config.reward).filter(standsForParent);
  };
  const { batch_tasks, attempts } = config.evolve;
  const trials = await record(batch_tasks);
  const edited = applyEdits(parent, edit);
  const reaches = await Promise.all(trials.map((trial) => lab.reach(trial, edited)));
  return reaches.some(Boolean) ? trials : record(batch_tasks * attempts);
}

function resultOf({ verdict, gates, evidence, commit, simulated }: EditEvent): GateResult {
  const accepted = verdict === "accepted";
  const last = gates.at(-1);
  return {
    accepted,
    failedGate: accepted ? null : (last?.gate ?? null),
    reasons: last?.reasons ?? [],
    verdict,
    gates,
    evidence,
    commit,
    simulated,
  };
}

/** The branch's harness. If its newest commit is this edit, a kill came before the checkout followed: the one before. */
async function parentOf(repository: Repository, module: ModuleName, edit: Edit): Promise<Harness> {
  const branch = branchOf(module);
  const head = await repository.headOf(branch);
  const [latest, before] = [await repository.harnessAt(head), await repository.resolve(`${head}^`)];
  const earlier = before ? await repository.harnessAt(before) : latest;
  const isCommitted = await repository.findCommit(branch, editTrailer(idOf(module, earlier, edit), "accepted"));
  return isCommitted === head ? earlier : latest;
}
