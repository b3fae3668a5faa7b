import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { editPoolSchema, newPool } from "../../gates/benefit/pool.ts";
import { type Verdict, verdictSchema } from "../../gates/verdict.ts";
import { moduleOf } from "../../kernel/harness/harness.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { idsIn } from "../../measure/decide/pool.ts";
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
  pairs: z.number(),
  lag: z.number(),
  needsTraces: z.boolean(),
  edits: z.number(),
  isLast: z.boolean(),
  /** The rollouts that the budget covered when it was planned. */
  left: z.number(),
  /** Set if the round is for one edit: it gets these rollouts, or is kept on the user's word. */
  asked: z.object({ id: z.string(), rollouts: z.number(), keep: z.boolean() }).optional(),
});

const searchSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  name: z.enum(NAMES),
  /** The modules that it proposes for. */
  modules: z.array(z.enum(MODULES)),
  /** The hash of the solver, its limits and the tasks. The evidence holds for these alone. */
  setting: z.string(),
  /** The harness that the search began with, and the one that it has come to. */
  base: files,
  harness: files,
  /** The number of the last round that proposed. */
  round: z.number(),
  /** Which module was mined and proposed for in which round. */
  turns: z.array(z.object({ module: z.enum(MODULES), round: z.number() })),
  /** How many rollouts' traces the proposers have used up. */
  mined: z.number(),
  /** How many training tasks release 0.1.0 had rolled out in batches. They count towards the epochs. */
  seen: z.number().optional(),
  /** Whether every edit has been decided since the last proposal. */
  settled: z.boolean(),
  /** The plan of the round under way. */
  plan: planSchema.optional(),
  /** The latest on each edit. */
  verdicts: z.array(storedVerdictSchema),
  pool: editPoolSchema,
});

export type RoundPlan = z.infer<typeof planSchema>;
/** The evolution of one harness, with one pool of edits. It is saved whole, before and after each round. */
export type Search = z.infer<typeof searchSchema>;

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
    .flatMap(({ name, verdicts, pool }) => {
      const waiting = name === asking ? idsIn(pool, "waiting") : [];
      return verdicts.map((verdict) =>
        waiting.includes(verdict.id) ? { ...verdict, decision: "pending" as const } : closed(verdict),
      );
    })
    .filter((verdict) => verdict.module === module)
    .sort((a, b) => (a.round ?? 0) - (b.round ?? 0));
}

/** The number of the last round that has begun. */
export function latestRound({ round, plan }: Search): number {
  return plan?.edits ? round + 1 : round;
}

/** The branch that holds a module's folder for a search. Only the shared search has more than one. */
export function branchFor(name: Search["name"], module: ModuleName): string {
  return name === WARM_UP ? WARM_UP : branchOf(name === ALL ? module : name);
}

/** Marks the commits of the round under way. */
export function roundTrailer({ id, round }: Search): string {
  return `Round: ${round + 1} of search ${id}`;
}

export function readSearch(workspace: Workspace, name: Search["name"]): Search | undefined {
  const path = pathOf(workspace, name);
  return existsSync(path) ? readJson(path, z.preprocess(migrated, searchSchema)) : undefined;
}

/**
 * Release 0.1.0 kept evidence that today's rule cannot read, had other names for a verdict's fields, and kept an edit's
 * module at the start of its id. With no `setting`, the search starts anew from its branches and its waiting edits.
 */
function migrated(stored: unknown): unknown {
  const { candidates, benefit: _, plan, round, ...rest } = Object(stored);
  if (!Array.isArray(candidates)) return stored;
  const verdicts = candidates.map((old) => {
    const { id, proposer: author, verdict: decision } = Object(old);
    return { ...old, module: String(id).split("-")[0], author, decision, tasksRead: [] };
  });
  const resumed = plan && { round: round + 1, settled: false };
  return { ...rest, round, ...resumed, verdicts, setting: "", mined: 0, pool: newPool([], []) };
}

export function closed<V extends Verdict>(verdict: V): V {
  return verdict.decision === "pending" ? { ...verdict, decision: "undecided" } : verdict;
}

export function partOf(files: Search["base"], modules: readonly ModuleName[]): Search["base"] {
  return Object.fromEntries(Object.entries(files).filter(([path]) => modules.some((one) => one === moduleOf(path))));
}

function pathOf({ stateDir }: Workspace, name: string): string {
  return join(stateDir, "searches", `${name}.json`);
}
