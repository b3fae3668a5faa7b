import type { Edit, Harness } from "../../kernel/harness/harness.ts";
import type { Piece } from "./branches.ts";

/** An edit that the integration epoch tries on the merged harness. It may span modules. */
export interface Idea {
  /** A `removal` takes a branch's piece out again, and a `duplicate` takes out one of two copies. */
  kind: "removal" | "duplicate" | "edit";
  proposer: "merge" | "catalog" | "model";
  title: string;
  rationale: string;
  edit: Edit;
  piece?: Piece;
  /** The path of the copy that stays. */
  survivor?: string;
}

/** Whether an idea that was written for `merged` means the same in another harness. */
export function fits({ edit, survivor }: Pick<Idea, "edit" | "survivor">, merged: Harness, other: Harness): boolean {
  return [...Object.keys(edit), ...(survivor ? [survivor] : [])].every(
    (path) => merged.files[path] === other.files[path],
  );
}
