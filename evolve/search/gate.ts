import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { type Decision, weighEdits } from "../../gates/benefit/gate.ts";
import { newBenefitState } from "../../gates/benefit/state.ts";
import { earlyGates } from "../../gates/gates.ts";
import { type GateName, NoVerdictError } from "../../gates/verdict.ts";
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
import type { Proposal } from "../propose/proposer.ts";
import { checkSetting } from "./proposers.ts";
import { type Destination, recordDecision, recordEarlyVerdict } from "./record.ts";
import { rollOut } from "./round.ts";
import { batchFrom } from "./schedule.ts";
import type { Candidate } from "./state.ts";

/** The most rollouts that one edit gets by default, besides one recording of each validation task. */
export const DEFAULT_ALLOWANCE = 200;

export interface GateResult extends Pick<EditEvent, "verdict" | "gates" | "evidence" | "commit" | "simulated"> {
  accepted: boolean;
  failedGate: GateName | null;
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
  const [parent, edited] = [await parentOf(repository, branch, edit), await repository.harnessAt("HEAD")];
  const stale = Object.keys(edit).find((path) => parent.files[path] !== edited.files[path]);
  if (stale)
    throw new InputError(
      `The branch ${branch} has another version of ${stale}. Switch to that branch and make the edit there.`,
    );

  await checkSetting(setting);
  const proposal = { title: options.title ?? `Edit ${Object.keys(edit).join(", ")}`, rationale: "", edit };
  const destination = { module, branch };
  const searching = forSearch(setting);
  const { allowance = DEFAULT_ALLOWANCE } = options;
  setting.onPlan?.(
    setting.workspace.config.evolve.batch_tasks + setting.splits.validation.length + allowance,
    affordableRollouts(searching),
  );
  const result = await gateEdit(searching, destination, parent, proposal, { proposer: "hand", allowance });
  if (result.accepted) await repository.switchTo(branch);
  return result;
}

/** Takes one edit through all four gates and decides it now. */
async function gateEdit(
  setting: Setting,
  destination: Destination & { module: ModuleName },
  parent: Harness,
  proposal: Proposal,
  { proposer, allowance = DEFAULT_ALLOWANCE }: { proposer: string; allowance?: number },
): Promise<GateResult> {
  const { lab, splits } = setting;
  const { title, rationale, edit } = proposal;
  const { module } = destination;
  const batch = (): Promise<Trial[]> => trainingTrials(setting, parent, edit);
  const {
    passed,
    verdicts: gates,
    identical,
  } = await earlyGates({
    lab,
    parent,
    proposal,
    isShipped: isShipped(parent, edit, proposer),
    module,
    tasks: allTasks(splits),
    batch,
  });
  const id = `${destination.module}-${hashOf(parent.hash, edit).slice(0, 8)}`;
  const candidate: Candidate = {
    id,
    proposer,
    title,
    rationale,
    edit,
    diff: diffOf(parent, edit),
    gates,
    verdict: "pending",
    reasons: [],
    identical,
  };
  if (!passed) return resultOf(recordEarlyVerdict(setting, destination.module, candidate));

  const rollouts = rolloutsFor(setting, id, splits.validation.length + allowance);
  const round = { lab, tasks: splits.validation, base: parent, proposed: [candidate], allowance: rollouts, last: true };
  const { decisions, stopped } = await weighEdits(newBenefitState(), round);
  if (stopped) throw new NoVerdictError("benefit", stopped);
  const decision = decisions.at(-1) as Decision;
  return resultOf((await recordDecision(setting, destination, candidate, decision, parent)).event);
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
    await rollOut(setting, parent, { batch: batchFrom(splits.train, 0, tasks, config.seed), attempts: 1 });
    return readTrials(trialsDir, config.reward).filter(standsForParent);
  };
  const { batch_tasks, attempts } = config.evolve;
  const trials = await record(batch_tasks);
  const reaches = await Promise.all(trials.map((trial) => lab.reach(trial, applyEdits(parent, edit))));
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
async function parentOf(repository: Repository, branch: string, edit: Edit): Promise<Harness> {
  const head = await repository.headOf(branch);
  const [latest, before] = [await repository.harnessAt(head), await repository.resolve(`${head}^`)];
  const earlier = before ? await repository.harnessAt(before) : latest;
  const isCommitted = await repository.findCommit(branch, hashOf(earlier.hash, edit).slice(0, 8));
  return isCommitted === head ? earlier : latest;
}
