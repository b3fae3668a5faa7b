import { join } from "node:path";
import { z } from "zod";
import { checkSchema } from "../gates/verdict.ts";
import { readRecords, recordWriter } from "../kernel/support/files.ts";
import { evidenceSchema } from "../measure/decide/evidence.ts";
import type { Lab } from "../measure/lab.ts";
import { MODULES, type ModuleName } from "../modules/contract.ts";
import { evalSchema, mergeSchema } from "./outcomes.ts";
import type { Workspace } from "./workspace.ts";

const common = {
  format: z.literal(1),
  /** An event with a key that is already in the log is not added, so a resumed command logs nothing twice. */
  key: z.string(),
  at: z.iso.datetime(),
  simulated: z.boolean(),
  /** The workspace's totals when it happened. */
  spent: z.object({ usd: z.number(), tokens: z.number(), rollouts: z.number() }),
};

const findingSchema = z.object({ symptom: z.string(), hook: z.string(), summary: z.string(), tasks: z.number() });
const citationSchema = z.object({ trial: z.string(), task: z.string(), step: z.number(), quote: z.string() });

const roundEvent = z.object({
  ...common,
  type: z.literal("round"),
  module: z.enum(MODULES),
  round: z.number(),
  /** The hash of the harness that was rolled out. */
  harness: z.string(),
  /** The batch's trials, by name. */
  trials: z.array(z.string()),
  passed: z.number(),
  failed: z.number(),
  unscored: z.number(),
  findings: z.array(findingSchema),
  proposed: z.number(),
});

export const editEventSchema = z.object({
  ...common,
  type: z.literal("edit"),
  id: z.string(),
  module: z.enum([...MODULES, "integration"]),
  /** Left out for an edit made by hand. */
  round: z.number().optional(),
  proposer: z.string(),
  title: z.string(),
  rationale: z.string(),
  /** Its citations name trials and tasks by opaque ids. Older logs have none. */
  finding: findingSchema.extend({ citations: z.array(citationSchema).optional() }).optional(),
  diff: z.string(),
  verdict: z.enum(["accepted", "rejected", "undecided", "pruned"]),
  /** The gates that it met, in order. Unless it was accepted, the last one stopped it. */
  gates: z.array(checkSchema),
  /** From the benefit gate. Selection inflates its estimates. */
  evidence: evidenceSchema.optional(),
  commit: z.string().optional(),
});

const mergeEvent = mergeSchema.extend({ ...common, type: z.literal("merge") });
const evalEvent = evalSchema.extend({ ...common, type: z.literal("eval") });

const eventSchema = z.discriminatedUnion("type", [roundEvent, editEventSchema, mergeEvent, evalEvent]);

export type LogEvent = z.infer<typeof eventSchema>;
export type RoundEvent = z.infer<typeof roundEvent>;
export type EditEvent = z.infer<typeof editEventSchema>;
export type MergeEvent = z.infer<typeof mergeEvent>;
export type EvalEvent = z.infer<typeof evalEvent>;

/** The fields that every event has. */
export function eventHead(lab: Lab, key: string): Pick<LogEvent, keyof typeof common> {
  const { usd, tokens, rollouts } = lab.budget.spent;
  return {
    format: 1,
    key,
    at: new Date().toISOString(),
    simulated: lab.solver.simulated,
    spent: { usd, tokens, rollouts },
  };
}

export function readLog(workspace: Workspace): LogEvent[] {
  return readRecords(logPath(workspace), eventSchema);
}

export function appendLog(workspace: Workspace, event: LogEvent): void {
  if (!readLog(workspace).some(({ key }) => key === event.key)) recordWriter<LogEvent>(logPath(workspace))(event);
}

function logPath({ stateDir }: Workspace): string {
  return join(stateDir, "log.jsonl");
}

/** What the log says has been done for a module. */
export interface ModuleRecord extends Record<EditEvent["verdict"], number> {
  module: ModuleName;
  rounds: number;
  /** Each with its latest verdict. */
  edits: Pick<EditEvent, "id" | "title" | "verdict">[];
}

export function moduleRecord(log: readonly LogEvent[], module: ModuleName): ModuleRecord {
  const own = log.filter((event) => "module" in event && event.module === module);
  const latest = new Map(own.flatMap((event) => (event.type === "edit" ? [[event.id, event] as const] : [])));
  const edits = [...latest.values()].map(({ id, title, verdict }) => ({ id, title, verdict }));
  const count = (wanted: EditEvent["verdict"]): number => edits.filter(({ verdict }) => verdict === wanted).length;
  return {
    module,
    rounds: own.filter(({ type }) => type === "round").length,
    accepted: count("accepted"),
    rejected: count("rejected"),
    undecided: count("undecided"),
    pruned: count("pruned"),
    edits,
  };
}
