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
import type { ListedFamily } from "./tasks/family.ts";

export const STARTER_FAMILIES: readonly ListedFamily[] = Object.entries({
  "file-operations": FILE_OPERATIONS,
  "data-processing": DATA_PROCESSING,
  "log-analysis": LOG_ANALYSIS,
  "system-administration": SYSTEM_ADMINISTRATION,
  debugging: DEBUGGING,
  "bug-repair": BUG_REPAIR,
  "feature-work": FEATURE_WORK,
  refactoring: REFACTORING,
  "build-and-dependencies": BUILD_AND_DEPENDENCIES,
  databases: DATABASES,
  "text-formats": TEXT_FORMATS,
  recovery: RECOVERY,
}).flatMap(([category, families]) => families.map((family) => ({ ...family, category })));

/** Tasks that one command solves, for models too small to get mixed outcomes on the other starter tasks. */
export const PRIMER_FAMILIES: readonly ListedFamily[] = [
  ...FILE_CHORES,
  ...LINE_CHORES,
  ...NUMBER_CHORES,
  ...CHANGE_CHORES,
];
