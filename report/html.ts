import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../kernel/support/errors.ts";
import { readText, writeText } from "../kernel/support/files.ts";
import type { Progress } from "../kernel/support/format.ts";
import { packagePath } from "../kernel/support/package.ts";
import { inert } from "../kernel/support/text.ts";
import { storeOf } from "../workspace/mine.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { headlineOf } from "./data/headline.ts";
import { gatherReport, type Report } from "./data/report.ts";
import { packTrials } from "./data/transcripts.ts";

/** Writes the page to `out`, or to `report.html` in the workspace. */
export async function writeReport(
  workspace: Workspace,
  { out, progress }: { out?: string; progress?: Progress } = {},
): Promise<{ path: string; report: Report; headline: ReturnType<typeof headlineOf> }> {
  const path = resolve(out ?? join(workspace.dir, "report.html"));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path} is a folder. Give -o a file, such as ${join(path, "report.html")}.`);
  }
  const trials = storeOf(workspace).list();
  const report = await gatherReport(workspace, progress, trials);
  writeText(path, pageOf(report, packTrials(workspace, report, trials)));
  return { path, report, headline: headlineOf(report) };
}

/** The whole page in one file. Its policy runs no script but its own, and loads nothing unless its trials are `served`. */
export function pageOf(report: Report, trials: ReturnType<typeof packTrials> | "served"): string {
  const live = trials === "served";
  const bundled = (file: string): string => readText(packagePath("dist/report/page", file));
  const script = bundled("main.js");
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    ...(live ? ["connect-src 'self'"] : []),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lorimer report</title>
<link rel="icon" href="data:,">
<style>${bundled("main.css")}</style>
</head>
<body${live ? " data-live" : ""}>
<noscript>This report needs JavaScript. lorimer status and lorimer log give its results as text.</noscript>
<div id="page"></div>
<script type="application/json" id="report">${jsonOf(report)}</script>
<script type="application/json" id="trials">${jsonOf(live ? [] : trials)}</script>
<!-- Bundles Observable Plot and D3 (ISC licence) and Preact (MIT licence). -->
<script>${script}</script>
</body>
</html>
`;
}

/** With no `<` and no control character, so that no trace can end the element or reorder the text around it. */
export function jsonOf(data: object): string {
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? inert(value) : value));
  return json.replaceAll("<", "\\u003c");
}
