import type { Family } from "../tasks/family.ts";
import { addColumn } from "./add-column.ts";
import { boundaryCase } from "./boundary-case.ts";
import { brokenStartup } from "./broken-startup.ts";
import { changeSetting } from "./change-setting.ts";
import { clearScratch } from "./clear-scratch.ts";
import { countLevel } from "./count-level.ts";
import { cronSchedule } from "./cron-schedule.ts";
import { deprecatedCall } from "./deprecated-call.ts";
import { dryRunFlag } from "./dry-run-flag.ts";
import { duplicateFiles } from "./duplicate-files.ts";
import { faultySensor } from "./faulty-sensor.ts";
import { joinParts } from "./join-parts.ts";
import { joinTables } from "./join-tables.ts";
import { jsonLines } from "./json-lines.ts";
import { ledgerReport } from "./ledger-report.ts";
import { messagePlaceholder } from "./message-placeholder.ts";
import { missingIndex } from "./missing-index.ts";
import { missingModule } from "./missing-module.ts";
import { moveReports } from "./move-reports.ts";
import { pageCount } from "./page-count.ts";
import { poisonRecord } from "./poison-record.ts";
import { portClash } from "./port-clash.ts";
import { regionalTotal } from "./regional-total.ts";
import { releaseChecksums } from "./release-checksums.ts";
import { renameFunction } from "./rename-function.ts";
import { replayJournal } from "./replay-journal.ts";
import { restoreSnapshot } from "./restore-snapshot.ts";
import { retryPolicy } from "./retry-policy.ts";
import { shadowedSetting } from "./shadowed-setting.ts";
import { sharedConstant } from "./shared-constant.ts";
import { storeCommand } from "./store-command.ts";
import { traceRequest } from "./trace-request.ts";
import { unfinishedJobs } from "./unfinished-jobs.ts";
import { uniqueTags } from "./unique-tags.ts";
import { upperCase } from "./upper-case.ts";
import { versionPin } from "./version-pin.ts";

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
