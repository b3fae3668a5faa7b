import { unique } from "../../kernel/support/collections.ts";
import type { Exclusion, Manifest, Split } from "../manifest.ts";
import { type Difficulty, difficultyOf } from "./mix.ts";

/** What became of a corpus's tasks. `valid` less the three kinds of "out" is `chosen`. */
export interface Funnel {
  found: number;
  /** Readable, with tests, and not rejected by validation. */
  valid: number;
  /** Of those that reached the mix, how many validation never saw. */
  unvalidated: number;
  screenedOut: number;
  reviewedOut: number;
  /** Not needed for the mix, or never scored. */
  mixedOut: number;
  chosen: number;
  /** The counts by difficulty are 0 if it was not measured. */
  splits: Record<Split, { tasks: number; families: number } & Record<Difficulty, number>>;
}

export function corpusFunnel({ tasks, excluded, unvalidated = tasks.length }: Manifest): Funnel {
  const out = (stage: Exclusion["stage"]): number => excluded.filter((exclusion) => exclusion.stage === stage).length;
  const describe = (split: Split): Funnel["splits"][Split] => {
    const members = tasks.filter((task) => task.split === split);
    const counts = { easy: 0, medium: 0, hard: 0 };
    for (const { passRate } of members) if (passRate !== undefined) counts[difficultyOf(passRate)]++;
    return { tasks: members.length, families: unique(members.map(({ family }) => family)).length, ...counts };
  };
  const found = tasks.length + excluded.length;
  return {
    found,
    valid: found - out("validate"),
    unvalidated,
    screenedOut: out("screen"),
    reviewedOut: out("review"),
    mixedOut: out("mix"),
    chosen: tasks.length,
    splits: { train: describe("train"), validation: describe("validation"), test: describe("test") },
  };
}
