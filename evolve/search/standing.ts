import { chanceOf } from "../../gates/benefit/describe.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { counted } from "../../kernel/support/format.ts";
import { idsIn } from "../../measure/decide/pool.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Search, searchesFor, WARM_UP } from "./state.ts";

/** An edit that is in a pool, and that more evidence could still accept. */
export interface Waiting {
  id: string;
  module: ModuleName;
  title: string;
  pairs: number;
  chanceOfGain: number;
}

const NAMED = 4;

/** The likeliest gain first. It only reads, so it works while a search runs. */
export function waitingEdits(workspace: Workspace): Waiting[] {
  const searches = searchesFor(workspace, MODULES);
  // The seeds of a finished warm-up wait in the searches that follow it.
  const all = searches.filter(({ name, settled }) => name !== WARM_UP || !settled).flatMap(waitingIn);
  // One edit can wait in its module's search and in that of all five. It stands once, with the most evidence.
  const copies = groupBy(
    all.toSorted((a, b) => b.pairs - a.pairs),
    ({ module, title }) => `${module} ${title}`,
  );
  return [...copies.values()].flatMap((same) => same.slice(0, 1)).sort(byChance);
}

export function waitingIn({ pool, verdicts }: Search): Waiting[] {
  const ids = new Set(idsIn(pool, "waiting"));
  return verdicts
    .filter(({ id, decision }) => ids.has(id) || decision === "pending")
    .map(({ id, module = MODULES[0], title, evidence }) => {
      return { id, module, title, pairs: evidence?.pairs ?? 0, chanceOfGain: evidence?.chanceOfGain ?? 0 };
    })
    .sort(byChance);
}

export function describeStanding(edit: Waiting): string {
  return edit.pairs > 0 ? `${chanceOf(edit)} after ${counted(edit.pairs, "pair")}` : "untested";
}

export function describeWaiting(edits: readonly Waiting[]): string {
  const named = edits.slice(0, NAMED).map((edit) => `${edit.id} ${describeStanding(edit)}`);
  return `Waiting, with the chance of a gain: ${named.join(", ")}${edits.length > NAMED ? ` and ${edits.length - NAMED} more` : ""}.`;
}

function byChance(a: Waiting, b: Waiting): number {
  return b.chanceOfGain - a.chanceOfGain;
}
