import { applyPatch, createPatch } from "diff";
import {
  applyEdits,
  type Edit,
  editBetween,
  type Harness,
  isText,
  mechanismIdOf,
} from "../../kernel/harness/harness.ts";
import { describeHarness, excludes, loadProblem } from "../../kernel/harness/load.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { HarnessError } from "../../kernel/support/errors.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Merge } from "../../workspace/outcomes.ts";
import { BASE_BRANCH, branchOf, type Repository } from "../../workspace/repository.ts";

/** The least of a branch that can be kept or dropped: a mechanism, with any that it displaced or shares code or texts with. */
export interface Piece {
  module: ModuleName;
  edit: Edit;
  /** Pieces of earlier modules that it cannot stand beside. */
  rivals: Piece[];
}

export interface Branches {
  base: Harness;
  baseCommit: string;
  /** The modules whose branches change something, each with its newest commit. */
  heads: Map<ModuleName, string>;
  pieces: Piece[];
  conflicts: Merge["conflicts"];
}

/** What each branch changes, carried over to the base as it is now. Nothing is checked out, so nothing is half merged. */
export async function readBranches(repository: Repository): Promise<Branches> {
  const baseCommit = await repository.headOf(BASE_BRANCH);
  const base = await repository.harnessAt(baseCommit);
  await describeHarness(base);
  const branches: Branches = { base, baseCommit, heads: new Map(), pieces: [], conflicts: [] };
  for (const module of MODULES) {
    const head = await repository.headOf(branchOf(module));
    if (head === baseCommit) continue;
    const from = await repository.harnessAt(await repository.forkPoint(baseCommit, head));
    for (const edit of await piecesBetween(from, await repository.harnessAt(head), module)) {
      if (await admit(branches, module, from, edit)) branches.heads.set(module, head);
    }
  }
  return branches;
}

/** The pieces that are on when these modules are. Of two rivals, the earlier module's is. */
export function piecesOf({ pieces }: Branches, modules: readonly ModuleName[]): Piece[] {
  const on: Piece[] = [];
  for (const piece of pieces) {
    if (modules.includes(piece.module) && !piece.rivals.some((rival) => on.includes(rival))) on.push(piece);
  }
  return on;
}

export function combine(branches: Branches, modules: readonly ModuleName[]): Harness {
  return applyEdits(branches.base, ...piecesOf(branches, modules).map(({ edit }) => edit));
}

/** The edit that takes a piece out again. */
export function undoing({ base }: Branches, { edit }: Piece): Edit {
  return Object.fromEntries(Object.keys(edit).map((path) => [path, base.files[path] ?? null]));
}

async function piecesBetween(from: Harness, to: Harness, module: ModuleName): Promise<Edit[]> {
  const changes = Object.entries(editBetween(from, to));
  const problem = await loadProblem(to);
  if (problem) throw new HarnessError(`The branch ${branchOf(module)} does not load: ${problem}`);
  const mechanisms = [...(await describeHarness(to)), ...(await describeHarness(from))];
  const groupOf = (path: string): string | undefined => mechanisms.find((known) => known.path === path)?.group;
  // A mechanism reaches shared code by an import, and its module's texts through `files`.
  const reaches = changes.some(([path]) => isText(path)) ? /from\s*["']\.\/|\bfiles\b/ : /from\s*["']\.\//;
  const sharesCode = (path: string): boolean =>
    !mechanismIdOf(path) || [from, to].some(({ files }) => reaches.test(files[path] ?? ""));
  const tied = changes.some(([path]) => !mechanismIdOf(path)) ? changes.filter(([path]) => sharesCode(path)) : [];
  const tiedKeys = new Set(tied.map(([path]) => groupOf(path) ?? path));
  const pieces = groupBy(changes, ([path]) => (tiedKeys.has(groupOf(path) ?? path) ? "" : (groupOf(path) ?? path)));
  return [...pieces.values()].map((files) => Object.fromEntries(files));
}

async function admit(branches: Branches, module: ModuleName, from: Harness, original: Edit): Promise<boolean> {
  const { base, pieces, conflicts } = branches;
  const carried = carryOver(original, from, base);
  const problem = carried ? await loadProblem(applyEdits(base, carried)) : `${BASE_BRANCH} changed the same lines`;
  if (!carried || problem) {
    const fix = `To bring it in, merge ${BASE_BRANCH} into ${branchOf(module)} by hand.`;
    conflicts.push({ paths: Object.keys(original), resolution: `left out, since ${problem}. ${fix}` });
    return false;
  }
  const edit = editBetween(base, applyEdits(base, carried));
  if (Object.keys(edit).length === 0) return false;
  const rivals: Piece[] = [];
  for (const other of pieces) {
    if (other.module === module || !(await excludes(base, other.edit, edit))) continue;
    rivals.push(other);
    const resolution = `they share a file, an id or a singleton group. With both branches on, ${other.module}'s stands unless ${module}'s does better in the integration epoch`;
    conflicts.push({ paths: [...Object.keys(other.edit), ...Object.keys(edit)], resolution });
  }
  pieces.push({ module, edit, rivals });
  return true;
}

/** An edit to `from`, made to `to` instead. Gives `undefined` if both changed the same lines. */
function carryOver(edit: Edit, from: Harness, to: Harness): Edit | undefined {
  const carried: Record<string, string | null> = {};
  for (const [path, ours] of Object.entries(edit)) {
    const [before = null, theirs = null] = [from.files[path], to.files[path]];
    const patched =
      before && ours && theirs && applyPatch(theirs, createPatch(path, before, ours, "", "", { context: 1 }));
    if (theirs === before || theirs === ours) carried[path] = ours;
    else if (patched) carried[path] = patched;
    else return undefined;
  }
  return carried;
}
