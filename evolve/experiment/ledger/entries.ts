import { join } from "node:path";
import { z } from "zod";
import { findManifest } from "../../../corpus/manifest.ts";
import { readRecords, recordWriter } from "../../../kernel/support/files.ts";
import { opaqueId } from "../../../mining/blind.ts";
import { SYMPTOMS } from "../../../mining/detect/finding.ts";
import { MODULES } from "../../../modules/contract.ts";
import type { Workspace } from "../../../workspace/workspace.ts";

const symptom = z.enum(SYMPTOMS);
const names = z.array(z.string());

/** What was thought, foretold, seen and concluded are kept apart, so that a guess never passes for a measurement. */
const noteSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("diagnosis"),
    symptom,
    basis: z.enum(["observed", "predicted"]),
    text: z.string(),
    tasks: names,
  }),
  z.object({
    type: z.literal("prediction"),
    /** The hash of the edit. */
    edit: z.string(),
    title: z.string(),
    symptom: symptom.optional(),
    text: z.string(),
    /** The failing tasks that should pass with it. */
    fixes: names,
  }),
  z.object({
    type: z.literal("observation"),
    source: z.enum(["batch", "verify", "replay", "perturb", "minimize", "screen"]),
    /** Names tasks and tests by their opaque ids, and quotes nothing of them. */
    text: z.string(),
    /** The hashes of the edits that were in force. */
    edits: names,
    /** Whether each task passed. Only rollouts that came after the predictions are listed. */
    passed: z.record(z.string(), z.boolean()),
  }),
  z.object({
    type: z.literal("lesson"),
    text: z.string(),
    /** The ids of observations. */
    evidence: names,
    /** If the lesson is right, later batches show the symptom `gone` from these tasks, or `present` in them. */
    scope: z.object({ tasks: names, symptom, expects: z.enum(["gone", "present"]) }),
  }),
  z.object({ type: z.literal("withdrawal"), lesson: z.string(), text: z.string() }),
]);

const entrySchema = z
  .object({ format: z.literal(1), id: z.string(), module: z.enum(MODULES), round: z.number() })
  .and(noteSchema);

export type Note = z.infer<typeof noteSchema>;
export type Entry = z.infer<typeof entrySchema>;
export type EntryOf<Type extends Note["type"]> = Extract<Entry, { type: Type }>;

export function readLedger(path: string): Entry[] {
  return readRecords(path, entrySchema);
}

/** Entries that are there already are left out, so a resumed round may write its own again. */
export function appendToLedger(path: string, entries: readonly Entry[]): void {
  const known = new Set(readLedger(path).map(({ id }) => id));
  recordWriter<Entry>(path)(...entries.filter(({ id }) => !known.has(id)));
}

export function ofType<Type extends Note["type"]>(entries: readonly Entry[], type: Type): EntryOf<Type>[] {
  return entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

export function ledgerPath({ stateDir }: Workspace): string {
  return join(stateDir, "ledger.jsonl");
}

/** The ledger with tasks under their own names. Trials keep their ids, which the commands accept. */
export function namedLedger(workspace: Workspace): Entry[] {
  const names = new Map(findManifest(workspace.stateDir)?.tasks.map(({ name }) => [opaqueId("task", name), name]));
  const nameOf = (id: string): string => JSON.stringify(names.get(id) ?? id).slice(1, -1);
  return JSON.parse(JSON.stringify(readLedger(ledgerPath(workspace))).replace(/task-[0-9a-f]{8}/g, nameOf));
}
