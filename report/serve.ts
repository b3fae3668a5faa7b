import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { InputError, messageOf } from "../kernel/support/errors.ts";
import { readTrace } from "../workspace/mine.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import { gatherReport, type Report, stampOf } from "./data/report.ts";
import { transcriptJson } from "./data/transcripts.ts";
import { jsonOf, pageOf } from "./html.ts";

/** A page on another site can point a name of its own at this address, but cannot send these names. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
/** Gathering takes at most this share of the time, since it shares the machine with the run that it watches. */
const BUSY_SHARE = 0.2;

type Answer = [status: number, type: string, body: string];

/** Serves a workspace's report on loopback. Port 0 is any free one. */
export async function serveReport(dir: string, port = 0): Promise<{ url: string; server: Server }> {
  const current = freshReports(dir);
  await current();
  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request, dir, current).catch(
      (error): Answer => [500, "text/plain", messageOf(error)],
    );
    const headers = { "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY" };
    response.writeHead(status, { ...headers, "Content-Type": `${type}; charset=utf-8` }).end(body);
  });
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw new InputError(`Cannot serve on port ${port} (${messageOf(error)}). Give another with --port.`);
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, server };
}

async function answer(
  { headers, url = "" }: IncomingMessage,
  dir: string,
  current: () => Promise<Report>,
): Promise<Answer> {
  if (!OWN_HOST.test(headers.host ?? "")) return [403, "text/plain", "Open this report as localhost or 127.0.0.1."];
  const { pathname, searchParams } = new URL(url, "http://localhost");
  if (pathname === "/") return [200, "text/html", pageOf(await current(), "served")];
  if (pathname === "/trial.json") return trialAnswer(dir, await current(), searchParams.get("name") ?? "");
  if (pathname !== "/report.json") return [404, "text/plain", "Not found."];
  const report = await current();
  return searchParams.get("after") === report.at ? [204, "text/plain", ""] : [200, "application/json", jsonOf(report)];
}

/** The report may be older than the split, so `readTrace` has the last word. It also notes the task as read. */
async function trialAnswer(dir: string, { grid }: Report, name: string): Promise<Answer> {
  if (!grid.readable.some((trial) => trial.name === name))
    return [404, "text/plain", "No trial that may be shown has that name."];
  return [200, "application/json", transcriptJson(readTrace(await openWorkspace(dir), name))];
}

/** Gathers again only when asked, and only if the workspace has changed. */
function freshReports(dir: string): () => Promise<Report> {
  let latest: { stamp: string; report: Promise<Report> } | undefined;
  let restUntil = 0;
  return async () => {
    const workspace = await openWorkspace(dir);
    const [stamp, began] = [stampOf(workspace), Date.now()];
    if (latest && (latest.stamp === stamp || began < restUntil)) return latest.report;
    restUntil = Number.POSITIVE_INFINITY;
    const report = gatherReport(workspace).finally(() => {
      restUntil = began + (Date.now() - began) / BUSY_SHARE;
    });
    latest = { stamp, report };
    report.catch(() => (latest = undefined));
    return report;
  };
}
