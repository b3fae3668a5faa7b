import type { Entry } from "./entries.ts";
import { templateOf, withoutSentences } from "./text.ts";

/** An instruction to compare. One that was written into a template has two views: with it and without. */
export interface View {
  /** The entry's position. */
  owner: number;
  text: string;
  templated: boolean;
}

/** A template that makes up less of an instruction than this hardly moves its scores. */
const SMALL_TEMPLATE = 0.15;

/** The corpus's own templates are never cut from the benchmark, or several copies of one task would hide it. */
export function viewsOf(tasks: readonly Entry[], benchmark: readonly Entry[]): [View[], View[]] {
  const theirs = templateOf(benchmark.map(({ instruction }) => instruction));
  const ours = templateOf(tasks.map(({ instruction }) => instruction));
  return [views(tasks, new Set([...ours, ...theirs])), views(benchmark, theirs)];
}

/** Two templates can be alike while the tasks in them are not. */
export function comparable(a: View, b: View): boolean {
  return !(a.templated && b.templated);
}

function views(entries: readonly Entry[], template: ReadonlySet<string>): View[] {
  return entries.flatMap(({ instruction }, owner) => {
    const bare = withoutSentences(instruction, template);
    const templated = bare.length < (1 - SMALL_TEMPLATE) * instruction.length;
    return [{ owner, text: instruction, templated }, ...(templated ? [{ owner, text: bare, templated: false }] : [])];
  });
}
