import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { newPool, poolSchema } from "../../gates/benefit/pool.ts";
import { type Verdict, verdictSchema } from "../../gates/verdict.ts";
import { moduleOf } from "../../kernel/harness/harness.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { editEventSchema } from "../../workspace/log.ts";
import { branchOf } from "../../workspace/repository.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export const WARM_UP = "warm-up";
/** The search that the five modules share. */
export const ALL = "all";
const NAMES = [WARM_UP, ALL, ...MODULES] as const;

const files = z.record(z.string(), z.string());

/** A verdict, with the round that proposed the edit and what the log says of it. */
const storedVerdictSchema = verdictSchema.extend(
  editEventSchema.pick({ round: true, finding: true, diff: true }).shape,
);

/** Fixed before a round begins, so that a resumed round does just what the killed one did. */
const planSchema = z.object({
  /** The training tasks to roll out, each with the epoch that it belongs to. The last round has none. */
  batch: z.array(z.object({ task: z.string(), epoch: z.number() })),
  attempts: z.number(),
  /** The benefit gate may use `base` rollouts and `perEdit` more for each new edit, up to `most`. */
  allowance: z.object({ base: z.number(), perEdit: z.number(), most: z.number() }),
  /** How many turns the budget is known to cover. It grows as they begin. */
  turns: z.number().default(MODULES.length),
  /** Proposes nothing, and decides every edit that still waits. */
  last: z.boolean(),
});

const searchSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  name: z.enum(NAMES),
  /** The modules that it proposes for. */
  modules: z.array(z.enum(MODULES)),
  /** The harness that the search began with, and the one that it has come to. */
  base: files,
  harness: files,
  /** The number of the last round that is finished. */
  round: z.number(),
  /** Which module was mined and proposed for in which round. */
  turns: z.array(z.object({ module: z.enum(MODULES), round: z.number() })),
  /** How many training tasks have been in a batch, over all epochs. */
  seen: z.number(),
  /** How many rounds in a row brought no edit as far as the benefit gate. */
  idle: z.number(),
  /** Whether every edit has been decided since the last proposal. */
  settled: z.boolean(),
  /** The plan of the round under way. */
  plan: planSchema.optional(),
  /** The latest on each edit. */
  verdicts: z.array(storedVerdictSchema),
  pool: poolSchema,
});

export type RoundPlan = z.infer<typeof planSchema>;
/** The evolution of one harness, with one pool of edits. It is saved whole, before and after each round. */
export type Search = z.infer<typeof searchSchema>;

/** The stored search. If someone else has moved one of its branches, a new one starts from there and keeps the verdicts. */
export async function openSearch(
  workspace: Workspace,
  name: Search["name"],
  modules: readonly ModuleName[],
): Promise<Search> {
  const { repository } = workspace;
  const stored = readSearch(workspace, name);
  const base: Search["base"] = {};
  let isMoved = false;
  for (const [branch, owned] of groupBy(MODULES, (module) => branchFor(name, module))) {
    const head = await repository.headOf(branch);
    const part = partOf((await repository.harnessAt(head)).files, owned);
    Object.assign(base, part);
    if (!stored || isDeepStrictEqual(partOf(stored.harness, owned), part)) continue;
    isMoved ||= !stored.plan || (await repository.findCommit(branch, roundTrailer(stored))) !== head;
  }
  if (stored && !isMoved) return stored.plan ? stored : { ...stored, modules: [...modules] };
  return {
    ...{ format: 1, id: hashOf(name, base, stored?.id), name, modules: [...modules], base, harness: base },
    ...{ round: stored ? latestRound(stored) : 0, turns: [], seen: 0, idle: 0, settled: true },
    verdicts: (stored?.verdicts ?? []).map(closed),
    pool: newPool(),
  };
}

export function saveSearch(workspace: Workspace, search: Search): void {
  writeJson(pathOf(workspace, search.name), search);
}

/** The stored searches that propose for any of these modules. */
export function searchesFor(workspace: Workspace, modules: readonly ModuleName[]): Search[] {
  return NAMES.flatMap((name) => readSearch(workspace, name) ?? []).filter((search) =>
    search.modules.some((module) => modules.includes(module)),
  );
}

/** The module's edits in every search, oldest first. What waits in another search than `asking` is open to it. */
export function editsTried(workspace: Workspace, module: ModuleName, asking?: Search["name"]): Search["verdicts"] {
  return searchesFor(workspace, [module])
    .flatMap(({ name, verdicts }) => (name === asking ? verdicts : verdicts.map(closed)))
    .filter((verdict) => verdict.module === module)
    .sort((a, b) => (a.round ?? 0) - (b.round ?? 0));
}

/** The number of the last round that has begun. */
export function latestRound({ round, plan }: Search): number {
  return plan ? round + 1 : round;
}

/** The branch that holds a module's folder for a search. Only the shared search has more than one. */
export function branchFor(name: Search["name"], module: ModuleName): string {
  return name === WARM_UP ? WARM_UP : branchOf(name === ALL ? module : name);
}

/** Marks the commits of the round under way. */
export function roundTrailer({ id, round }: Search): string {
  return `Round: ${round + 1} of search ${id}`;
}

function readSearch(workspace: Workspace, name: Search["name"]): Search | undefined {
  const path = pathOf(workspace, name);
  return existsSync(path) ? readJson(path, z.preprocess(migrated, searchSchema)) : undefined;
}

/** Release 0.1.0 had other names for these fields, and kept an edit's module at the start of its id. */
function migrated(stored: unknown): unknown {
  const { candidates, benefit, ...rest } = Object(stored);
  if (!Array.isArray(candidates)) return stored;
  const verdicts = candidates.map((old) => {
    const { id, proposer: author, verdict: decision } = Object(old);
    return { ...old, module: String(id).split("-")[0], author, decision, tasksRead: [] };
  });
  return { ...rest, verdicts, pool: benefit };
}

function closed<V extends Verdict>(verdict: V): V {
  return verdict.decision === "pending" ? { ...verdict, decision: "undecided" } : verdict;
}

function partOf(files: Search["base"], modules: readonly ModuleName[]): Search["base"] {
  return Object.fromEntries(Object.entries(files).filter(([path]) => modules.some((one) => one === moduleOf(path))));
}

function pathOf({ stateDir }: Workspace, name: string): string {
  return join(stateDir, "searches", `${name}.json`);
}
