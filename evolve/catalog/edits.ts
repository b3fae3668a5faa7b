import type { Proposal } from "../../gates/verdict.ts";
import { applyEdits, type Edit, type Harness, moduleOf } from "../../kernel/harness/harness.ts";
import { readText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { ENTRIES, type Entry } from "./entries.ts";
import { paramsOf, scaled, withParam } from "./params.ts";

/** They only install, remove, retune and move mechanisms that are shipped or already in a harness. */
const OWN_AUTHORS = ["catalog", "warm-up", "merge"];

/** What an entry does to a harness. Gives `undefined` if it is already there, or has nothing to act on. */
export function changeFor(entry: Entry, harness: Harness): { title: string; edit: Edit } | undefined {
  const installed = entry.path in harness.files;
  switch (entry.type) {
    case "insert": {
      const edit = installed ? undefined : insertion(entry.path, harness);
      return edit && { title: entry.title, edit };
    }
    case "remove":
      return installed ? { title: entry.title, edit: { [entry.path]: null } } : undefined;
    case "scale": {
      const param = paramsOf(harness).find(({ path, name }) => path === entry.path && name === entry.param);
      const value = param && scaled(param, entry.factor);
      if (!param || value === undefined || value === param.value) return undefined;
      const title = `${value > param.value ? "Raise" : "Lower"} ${param.name} of ${param.mechanism} to ${value}`;
      return { title, edit: withParam(harness, param.path, param.name, value) };
    }
  }
}

/**
 * Whether an edit holds nothing that a model or a person wrote: our own code made it, or it is a catalog entry to the
 * letter. What the edit says of itself has no part.
 */
export function isShipped(parent: Harness, { edit, author }: Proposal): boolean {
  const isSame = (other?: Edit): boolean =>
    other !== undefined && applyEdits(parent, other).hash === applyEdits(parent, edit).hash;
  return OWN_AUTHORS.includes(author) || ENTRIES.some((entry) => isSame(changeFor(entry, parent)?.edit));
}

/** The source of a catalog mechanism, by its path in a harness. */
export function catalogSource(path: string): string {
  return readText(packagePath("evolve/catalog/mechanisms", path));
}

/** The mechanism takes the place of its group's holder. A holder in another module is out of an edit's reach. */
function insertion(path: string, harness: Harness): Edit | undefined {
  const source = catalogSource(path);
  const group = groupOf(source);
  const holders = Object.entries(harness.files).filter(([, other]) => group && groupOf(other) === group);
  if (holders.some(([holder]) => moduleOf(holder) !== moduleOf(path))) return undefined;
  return { ...Object.fromEntries(holders.map(([holder]) => [holder, null])), [path]: source };
}

function groupOf(source: string): string | undefined {
  return /\bgroup\s*:\s*["'`]([^"'`]+)/.exec(source)?.[1];
}
