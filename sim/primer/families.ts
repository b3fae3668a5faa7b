import type { Family } from "../tasks/family.ts";
import { CHANGE_CHORES } from "./changes.ts";
import { FILE_CHORES } from "./files.ts";
import { LINE_CHORES } from "./lines.ts";
import { NUMBER_CHORES } from "./numbers.ts";

/** Tasks that one command solves, for models too small to get mixed outcomes on the other starter tasks. */
export const PRIMER_FAMILIES: readonly Family[] = [...FILE_CHORES, ...LINE_CHORES, ...NUMBER_CHORES, ...CHANGE_CHORES];
