import { CHANGE_CHORES } from "./primer/changes.ts";
import { FILE_CHORES } from "./primer/files.ts";
import { LINE_CHORES } from "./primer/lines.ts";
import { NUMBER_CHORES } from "./primer/numbers.ts";
import { BUG_REPAIR } from "./starter/bug-repair.ts";
import { BUILD_AND_DEPENDENCIES } from "./starter/build-and-dependencies.ts";
import { DATA_PROCESSING } from "./starter/data-processing.ts";
import { DATABASES } from "./starter/databases.ts";
import { DEBUGGING } from "./starter/debugging.ts";
import { FEATURE_WORK } from "./starter/feature-work.ts";
import { FILE_OPERATIONS } from "./starter/file-operations.ts";
import { LOG_ANALYSIS } from "./starter/log-analysis.ts";
import { RECOVERY } from "./starter/recovery.ts";
import { REFACTORING } from "./starter/refactoring.ts";
import { SYSTEM_ADMINISTRATION } from "./starter/system-administration.ts";
import { TEXT_FORMATS } from "./starter/text-formats.ts";
import type { Family } from "./tasks/family.ts";

export const STARTER_FAMILIES: readonly Family[] = [
  ...FILE_OPERATIONS,
  ...DATA_PROCESSING,
  ...LOG_ANALYSIS,
  ...SYSTEM_ADMINISTRATION,
  ...DEBUGGING,
  ...BUG_REPAIR,
  ...FEATURE_WORK,
  ...REFACTORING,
  ...BUILD_AND_DEPENDENCIES,
  ...DATABASES,
  ...TEXT_FORMATS,
  ...RECOVERY,
];

/** Tasks that one command solves, for models too small to get mixed outcomes on the other starter tasks. */
export const PRIMER_FAMILIES: readonly Family[] = [...FILE_CHORES, ...LINE_CHORES, ...NUMBER_CHORES, ...CHANGE_CHORES];
