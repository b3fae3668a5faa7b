import { join } from "node:path";
import { findManifest } from "../../../corpus/manifest.ts";
import { opaqueId } from "../../../mining/blind.ts";
import type { Workspace } from "../../../workspace/workspace.ts";
import { type Entry, readLedger } from "./entries.ts";

export function ledgerPath({ stateDir }: Workspace): string {
  return join(stateDir, "ledger.jsonl");
}

/** The ledger with tasks under their own names. Trials keep their ids, which the commands accept. */
export function namedLedger(workspace: Workspace): Entry[] {
  const names = new Map(findManifest(workspace.stateDir)?.tasks.map(({ name }) => [opaqueId("task", name), name]));
  const nameOf = (id: string): string => JSON.stringify(names.get(id) ?? id).slice(1, -1);
  return JSON.parse(JSON.stringify(readLedger(ledgerPath(workspace))).replace(/task-[0-9a-f]{8}/g, nameOf));
}
