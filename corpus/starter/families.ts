import { missingModule } from "./build/missing-module.ts";
import { faultySensor } from "./data/faulty-sensor.ts";
import { regionalTotal } from "./data/regional-total.ts";
import { uniqueTags } from "./data/unique-tags.ts";
import type { Family } from "./family.ts";
import { clearScratch } from "./files/clear-scratch.ts";
import { moveReports } from "./files/move-reports.ts";
import { countLevel } from "./logs/count-level.ts";
import { traceRequest } from "./logs/trace-request.ts";
import { renameFunction } from "./refactoring/rename-function.ts";
import { pageCount } from "./repair/page-count.ts";
import { changeSetting } from "./system/change-setting.ts";
import { portClash } from "./system/port-clash.ts";

export const STARTER_FAMILIES: readonly Family[] = [
  clearScratch,
  moveReports,
  faultySensor,
  regionalTotal,
  uniqueTags,
  countLevel,
  traceRequest,
  changeSetting,
  portClash,
  pageCount,
  renameFunction,
  missingModule,
];
