import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { benefitStateSchema, newBenefitState } from "../../gates/benefit/state.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import { editEventSchema } from "../workspace/log.ts";
import { branchOf } from "../workspace/repository.ts";
import type { Workspace } from "../workspace/workspace.ts";

export const WARM_UP = "warm-up";

const files = z.record(z.string(), z.string());

/** An edit, from its proposal to its latest verdict. */
const candidateSchema = editEventSchema
  .pick({ id: true, round: true, proposer: true, title: true, rationale: true, finding: true, diff: true, gates: true })
  .extend({
    edit: z.record(z.string(), z.string().nullable()),
    verdict: z.enum(["pending", "accepted", "rejected", "undecided", "pruned"]),
    /** Whether every training trial replayed identically with it. */
    identical: z.boolean().optional(),
    /** The reasons, as far as a proposer may hear them. */
    reasons: z.array(z.string()),
  });

/** Fixed before a round begins, so that a resumed round does just what the killed one did. */
const planSchema = z.object({
  /** The training tasks to roll out, each with the epoch that it belongs to. The last round has none. */
  batch: z.array(z.object({ task: z.string(), epoch: z.number() })),
  attempts: z.number(),
  /** The benefit gate may use `base` rollouts and `perEdit` more for each new edit, up to `most`. */
  allowance: z.object({ base: z.number(), perEdit: z.number(), most: z.number() }),
  /** Proposes nothing, and decides every edit that still waits. */
  last: z.boolean(),
});

const searchSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  module: z.enum(MODULES),
  /** A warm-up has a branch of its own, and its module changes from round to round. */
  warmUp: z.boolean().default(false),
  /** The harness that the search began with, and the one that it has come to. */
  base: files,
  harness: files,
  /** How many rounds are finished. */
  round: z.number(),
  /** How many training tasks have been in a batch, over all epochs. */
  seen: z.number(),
  /** How many rounds in a row brought no edit as far as the benefit gate. */
  idle: z.number(),
  /** Whether every edit has been decided since the last proposal. */
  settled: z.boolean(),
  /** The plan of the round under way. */
  plan: planSchema.optional(),
  candidates: z.array(candidateSchema),
  benefit: benefitStateSchema,
});

export type Candidate = z.infer<typeof candidateSchema>;
export type RoundPlan = z.infer<typeof planSchema>;
/** One module's evolution. It is saved whole, before and after each round. */
export type Search = z.infer<typeof searchSchema>;

/** The module's search. If someone else has moved the branch, a new one starts from there and keeps the verdicts. */
export async function openSearch(workspace: Workspace, module: ModuleName, warmUp = false): Promise<Search> {
  const { repository } = workspace;
  const branch = branchOfSearch({ module, warmUp });
  const head = await repository.headOf(branch);
  const { files: base } = await repository.harnessAt(head);
  const stored = readSearch(workspace, warmUp ? WARM_UP : module);
  if (stored && hashOf(stored.harness) === hashOf(base)) return stored;
  if (stored?.plan && (await repository.findCommit(branch, roundTrailer(stored))) === head) return stored;
  // A module goes on from the warm-up's rounds, and from its verdicts if it made the base.
  const earlier = stored ?? readSearch(workspace, WARM_UP);
  const inherited = hashOf(earlier?.harness) === hashOf(base) ? (earlier?.candidates ?? []) : [];
  const own = stored?.candidates ?? inherited.filter((candidate) => moduleOfCandidate(candidate) === module);
  const candidates = own.map((candidate): Candidate => {
    return candidate.verdict === "pending" ? { ...candidate, verdict: "undecided" } : candidate;
  });
  const [round, id] = [earlier?.plan ? earlier.round + 1 : (earlier?.round ?? 0), hashOf(module, base, earlier?.id)];
  return {
    format: 1,
    id,
    module,
    warmUp,
    base,
    harness: base,
    round,
    seen: 0,
    idle: 0,
    settled: true,
    candidates,
    benefit: newBenefitState(),
  };
}

export function readSearch(workspace: Workspace, name: ModuleName | typeof WARM_UP): Search | undefined {
  const path = pathOf(workspace, name);
  return existsSync(path) ? readJson(path, searchSchema) : undefined;
}

export function saveSearch(workspace: Workspace, search: Search): void {
  writeJson(pathOf(workspace, search.warmUp ? WARM_UP : search.module), search);
}

export function branchOfSearch({ module, warmUp }: Pick<Search, "module" | "warmUp">): string {
  return warmUp ? WARM_UP : branchOf(module);
}

/** Its id begins with the module that it was proposed for. */
export function moduleOfCandidate({ id }: Candidate): ModuleName | undefined {
  return MODULES.find((module) => id.startsWith(`${module}-`));
}

/** Marks the commits of the round under way. */
export function roundTrailer({ id, round }: Search): string {
  return `Round: ${round + 1} of search ${id}`;
}

function pathOf({ stateDir }: Workspace, name: string): string {
  return join(stateDir, "searches", `${name}.json`);
}
