import { gzipSync } from "node:zlib";
import { groupBy, unique } from "../../kernel/support/collections.ts";
import { inert } from "../../kernel/support/text.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import { withoutSecrets } from "../../mining/store/secrets.ts";
import type { Tests, TrialSummary } from "../../mining/store/summary.ts";
import { actionOf, type Step } from "../../mining/trace/trace.ts";
import { storeOf } from "../../workspace/mine.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Report } from "./report.ts";

/** A file takes the trials that it cites up to the first size, and others while it is under the second, one for each cell first. */
const MAX_BYTES = { cited: 8e6, others: 3e6 };

/** A whole trial, as the page shows it. */
export interface Transcript extends Pick<TrialSummary, "model" | "ending" | "excuse"> {
  steps: (Pick<Step, "id" | "reasoning" | "message" | "problems" | "output" | "exitCode" | "fired"> & {
    speaker: string;
    calls: string;
  })[];
  tests?: Tests;
}

/** A `Transcript`, with secrets masked and control characters made visible. */
export function transcriptJson({ trial, steps, tests }: { trial: TrialSummary; steps: Step[]; tests?: Tests }): string {
  const transcript: Transcript = {
    model: trial.model,
    ending: trial.ending,
    excuse: trial.excuse,
    steps: steps.map((step) => {
      const { id, source, subagent, reasoning, message, problems, output, exitCode, fired, unreadCalls = "" } = step;
      const calls = step.calls.length > 0 ? actionOf(step) : unreadCalls;
      return { id, speaker: subagent ?? source, reasoning, message, calls, problems, output, exitCode, fired };
    }),
    tests,
  };
  const shown = (text: string): string => inert(text.replaceAll("\r\n", "\n"));
  return withoutSecrets(
    JSON.stringify(transcript, (_, value: unknown) => (typeof value === "string" ? shown(value) : value)),
  );
}

/** The trials for a file that has no server to ask, by name: each gzipped, in base64. */
export function packTrials(
  workspace: Workspace,
  { edits, traces, grid }: Report,
  all = storeOf(workspace).list(),
): [name: string, packed: string][] {
  const store = storeOf(workspace);
  const readable = new Set(grid.readable.map(({ name }) => name));
  const trials = new Map(all.map((trial) => [trial.name, trial]));
  const quoted = [...traces.findings, ...edits.flatMap(({ finding }) => finding ?? [])];
  const cited = new Set([
    ...traces.pairs.flatMap(({ success, failure }) => [success, failure]),
    ...quoted.flatMap(({ citations = [] }) => citations).map(({ trial }) => trial),
    ...traces.losses.flatMap(({ reasons }) => reasons).map(({ trial }) => trial),
  ]);
  // Showing a task keeps it out of any later test split, so no new one is shown.
  const mined = minedTasks(store.dir);
  const shown = grid.readable.filter(({ task }) => mined.has(task));
  const cells = groupBy(
    shown.filter(({ column }) => column !== undefined),
    ({ task, column }) => `${column} ${task}`,
  );
  const others = [...[...cells.values()].flatMap((cell) => cell.slice(0, 1)), ...shown];
  const packed: [string, string][] = [];
  let bytes = 0;
  for (const name of unique([...cited, ...others.map(({ name }) => name)])) {
    const trial = readable.has(name) && trials.get(name);
    if (!trial || bytes > MAX_BYTES[cited.has(name) ? "cited" : "others"]) continue;
    const text = gzipSync(transcriptJson({ trial, steps: store.trace(trial), tests: store.tests(trial) })).toString(
      "base64",
    );
    packed.push([name, text]);
    bytes += text.length;
  }
  return packed;
}
