import { missingModule } from "./build/missing-module.ts";
import { releaseChecksums } from "./build/release-checksums.ts";
import { versionPin } from "./build/version-pin.ts";
import { faultySensor } from "./data/faulty-sensor.ts";
import { regionalTotal } from "./data/regional-total.ts";
import { uniqueTags } from "./data/unique-tags.ts";
import { addColumn } from "./databases/add-column.ts";
import { joinTables } from "./databases/join-tables.ts";
import { missingIndex } from "./databases/missing-index.ts";
import { brokenStartup } from "./debugging/broken-startup.ts";
import { poisonRecord } from "./debugging/poison-record.ts";
import { shadowedSetting } from "./debugging/shadowed-setting.ts";
import type { Family } from "./family.ts";
import { dryRunFlag } from "./features/dry-run-flag.ts";
import { retryPolicy } from "./features/retry-policy.ts";
import { storeCommand } from "./features/store-command.ts";
import { clearScratch } from "./files/clear-scratch.ts";
import { duplicateFiles } from "./files/duplicate-files.ts";
import { moveReports } from "./files/move-reports.ts";
import { countLevel } from "./logs/count-level.ts";
import { traceRequest } from "./logs/trace-request.ts";
import { unfinishedJobs } from "./logs/unfinished-jobs.ts";
import { joinParts } from "./recovery/join-parts.ts";
import { replayJournal } from "./recovery/replay-journal.ts";
import { restoreSnapshot } from "./recovery/restore-snapshot.ts";
import { deprecatedCall } from "./refactoring/deprecated-call.ts";
import { renameFunction } from "./refactoring/rename-function.ts";
import { sharedConstant } from "./refactoring/shared-constant.ts";
import { boundaryCase } from "./repair/boundary-case.ts";
import { ledgerReport } from "./repair/ledger-report.ts";
import { pageCount } from "./repair/page-count.ts";
import { changeSetting } from "./system/change-setting.ts";
import { cronSchedule } from "./system/cron-schedule.ts";
import { portClash } from "./system/port-clash.ts";
import { jsonLines } from "./text/json-lines.ts";
import { messagePlaceholder } from "./text/message-placeholder.ts";
import { upperCase } from "./text/upper-case.ts";

export const STARTER_FAMILIES: readonly Family[] = [
  clearScratch,
  duplicateFiles,
  moveReports,
  faultySensor,
  regionalTotal,
  uniqueTags,
  countLevel,
  traceRequest,
  unfinishedJobs,
  changeSetting,
  cronSchedule,
  portClash,
  brokenStartup,
  poisonRecord,
  shadowedSetting,
  boundaryCase,
  ledgerReport,
  pageCount,
  dryRunFlag,
  retryPolicy,
  storeCommand,
  deprecatedCall,
  renameFunction,
  sharedConstant,
  missingModule,
  releaseChecksums,
  versionPin,
  addColumn,
  joinTables,
  missingIndex,
  jsonLines,
  messagePlaceholder,
  upperCase,
  joinParts,
  replayJournal,
  restoreSnapshot,
];
