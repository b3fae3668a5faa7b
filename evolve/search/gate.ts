import { type Hearing, judge } from "../../gates/judge.ts";
import { type Check, NoVerdictError, type Proposal, type Verdict } from "../../gates/verdict.ts";
import { reachIn, retry } from "../../gates/witness.ts";
import { diffOf } from "../../kernel/harness/diff.ts";
import type { Edit, Harness } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Witness } from "../../measure/replay.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { type EditEvent, readLog } from "../../workspace/log.ts";
import { branchOf, type Repository } from "../../workspace/repository.ts";
import { affordableRollouts, forSearch, type Setting } from "../../workspace/setting.ts";
import { allTasks } from "../../workspace/tasks.ts";
import { isShipped } from "../catalog/edits.ts";
import { play } from "./advance.ts";
import { inOrder, rollOutFirst } from "./batch.ts";
import { openSearch } from "./open.ts";
import { checkSetting } from "./proposers.ts";
import { editTrailer, recordVerdict } from "./record.ts";
import { DEFAULT_ALLOWANCE, planFor } from "./schedule.ts";
import { waitingIn } from "./standing.ts";
import { ALL, type Search, searchesFor, WARM_UP } from "./state.ts";

export interface GateResult extends Pick<EditEvent, "verdict" | "gates" | "evidence" | "commit" | "simulated"> {
  accepted: boolean;
  failedGate: Check["gate"] | null;
  reasons: string[];
}

export interface GateOptions {
  title?: string;
  /** The most rollouts to spend on evidence. */
  allowance?: number;
  /** Takes the edit on the user's word. It must still pass the first three gates. */
  keep?: boolean;
}

/** Gates the uncommitted edit in `harness/`. If it passes, it is committed and the module's branch is checked out. */
export async function gateUncommitted(
  setting: Setting,
  module: ModuleName,
  options: GateOptions = {},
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
  const result = await gateAlone(forSearch(setting), parent, proposal, options);
  if (result.accepted) await repository.switchTo(branch);
  return result;
}

/** Buys more evidence on an edit that waits in a search's pool, or keeps it on the user's word. */
export async function gateWaiting(whole: Setting, id: string, options: GateOptions = {}): Promise<GateResult> {
  const { workspace } = whole;
  const { allowance: rollouts = DEFAULT_ALLOWANCE, keep = false } = options;
  const latest = (): EditEvent | undefined =>
    readLog(workspace).findLast((event): event is EditEvent => event.type === "edit" && event.id === id);
  const waitsIn = (search: Search): boolean =>
    search.name !== WARM_UP && waitingIn(search).some((edit) => edit.id === id);
  const stored = searchesFor(workspace, MODULES).find(waitsIn);
  if (!stored) throw new InputError(whyNotWaiting(id, latest()));
  await checkSetting(whole);
  const setting = forSearch(whole);
  let search = await openSearch(setting, stored.name, stored.modules);
  if (search.plan && !search.plan.asked)
    throw new InputError(
      `A round is under way. Run \`evolve ${stored.name === ALL ? "--all" : stored.name}\` to finish it first.`,
    );
  if (search.plan && search.plan.asked?.id !== id) ({ search } = await play(setting, search, search.plan));
  if (!waitsIn(search)) throw new InputError(`${id} no longer fits its module's branch.`);
  const before = latest()?.key;
  setting.onPlan?.(keep ? 0 : rollouts, affordableRollouts(setting));
  const { isCutShort } = await play(setting, search, search.plan ?? planFor({ id, rollouts, keep }));
  const event = latest();
  if (!event || (isCutShort && event.key === before)) throw noEvidence(setting);
  return resultOf(event);
}

function whyNotWaiting(id: string, event?: EditEvent): string {
  if (!event) return `No edit is called ${id}. \`status\` lists those that wait.`;
  if (event.verdict === "accepted") return `${id} is accepted already.`;
  const why =
    event.proposer === "hand" ? "is an edit of your own" : `no longer waits (${event.gates.at(-1)?.reasons[0]})`;
  return `${id} ${why}. With it in harness/, run \`gate ${event.module}\` with a larger --allowance, or with --keep.`;
}

/** Decides one edit now, and commits it to its module's branch if it passes. */
async function gateAlone(
  setting: Setting,
  parent: Harness,
  proposal: Proposal & { module: ModuleName },
  { allowance = DEFAULT_ALLOWANCE, keep }: GateOptions,
): Promise<GateResult> {
  const { workspace, lab, splits } = setting;
  const { module, edit } = proposal;
  const id = idOf(module, parent, edit);
  const { concurrency, evolve, seed } = workspace.config;
  setting.onPlan?.(evolve.batch_tasks + (keep ? 0 : allowance), affordableRollouts(setting));
  const hearing: Hearing = {
    lab,
    tasks: allTasks(splits),
    // The user may have read any training task, so none is evidence.
    validation: inOrder(splits.validation, seed),
    base: parent,
    batch: () => trainingTrials(setting, parent, edit),
    afterwards: { rollouts: allowance, concurrency },
    trusted: keep ? id : undefined,
    isLast: true,
    bar: "search",
    idOf: () => id,
    isShipped: () => isShipped(parent, proposal),
  };
  const { verdicts, isCutShort } = await judge(hearing, () => [proposal]);
  const verdict = verdicts.at(-1) as Verdict;
  if (isCutShort && !verdict.evidence?.pairs) throw noEvidence(setting);
  const commit = verdict.decision === "accepted" ? { branch: branchOf(module), change: edit } : undefined;
  return resultOf(await recordVerdict(setting, { ...verdict, diff: diffOf(parent, edit) }, commit));
}

function idOf(module: ModuleName, parent: Harness, edit: Edit): string {
  return `${module}-${hashOf(parent.hash, edit).slice(0, 8)}`;
}

function noEvidence({ lab }: Setting): NoVerdictError {
  return new NoVerdictError("benefit", lab.budget.shortOf("it covers no further pair of rollouts"));
}

/**
 * One batch, and whatever other training trials of the harness are stored: replaying those is free. A narrow edit can
 * miss them all by chance, so more tasks are recorded before it is said never to fire.
 */
async function trainingTrials(setting: Setting, parent: Harness, edit: Edit): Promise<Witness[]> {
  const { workspace, lab, splits } = setting;
  const { config, trialsDir } = workspace;
  const hashes = new Set(splits.train.map(({ hash }) => hash));
  const standsForParent = ({ harness, modelHash, taskHash, fork, outcome }: Trial): boolean =>
    harness === parent.hash && modelHash === lab.solver.hash && hashes.has(taskHash) && !fork && outcome !== "unscored";
  const record = async (tasks: number): Promise<Witness[]> => {
    await rollOutFirst(setting, parent, tasks);
    return readTrials(trialsDir, config.reward)
      .filter(standsForParent)
      .map((trial) => ({ trial, harness: parent }));
  };
  const { batch_tasks, attempts } = config.evolve;
  const witnesses = await record(batch_tasks);
  const { reached } = reachIn(await retry(lab, parent, { edit }, witnesses));
  return reached > 0 ? witnesses : record(batch_tasks * attempts);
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
