import { join } from "node:path";
import { z } from "zod";
import { readJournal } from "../../kernel/driver/journal.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import { connectModel } from "../../kernel/model/connect.ts";
import type { Model, Usage } from "../../kernel/model/model.ts";
import { modelSettingsSchema } from "../../kernel/model/settings.ts";
import { playerAt } from "../../kernel/rollout/play.ts";
import { remoteSandbox } from "../../kernel/sandbox/remote/sandbox.ts";
import { InfrastructureError, InputError, messageOf } from "../../kernel/support/errors.ts";
import { checked, writeText } from "../../kernel/support/files.ts";
import { DEFAULT_AGENT_SECONDS } from "../../kernel/task/stages.ts";
import { trajectoryOf } from "../../kernel/trial/atif.ts";
import { EXCEPTIONS } from "../../kernel/trial/result.ts";
import { runAgent } from "../release/runtime/agent.ts";
import { Relay } from "./relay.ts";

const startSchema = z.object({
  instruction: z.string(),
  logsDir: z.string(),
  session: z.string(),
  timeoutSeconds: z.number().default(DEFAULT_AGENT_SECONDS),
  skillsDir: z.string().optional(),
  options: modelSettingsSchema.extend({ max_steps: z.int().positive().optional() }),
});
type Start = z.infer<typeof startSchema>;

/** What the adapter puts in Harbor's result. `kind` is the name of the exception to raise. */
interface Report {
  usage?: Usage;
  isPriced?: boolean;
  error?: { kind: string; message: string };
}

/** Runs a harness for `lorimer_agent.py`, which is at the other end of standard input and output. */
export async function serveHarbor(harness: Harness): Promise<void> {
  const relay = new Relay(process.stdin, process.stdout);
  const report: Report = {};
  try {
    await serve(harness, checked(startSchema, await relay.start, "The agent's options"), relay, report);
  } catch (error) {
    if (!relay.stopped.aborted) report.error = { kind: kindOf(error), message: messageOf(error) };
  }
  relay.finish(report);
}

async function serve(harness: Harness, start: Start, relay: Relay, report: Report): Promise<void> {
  const { max_steps: maxSteps, ...settings } = start.options;
  const { stopped } = relay;
  const [connected, sandbox] = await Promise.all([
    connectModel(settings),
    remoteSandbox((script) => relay.exec(script)),
  ]);
  const model: Model = { ...connected, complete: (request) => connected.complete({ ...request, signal: stopped }) };
  const journalPath = join(start.logsDir, "journal.jsonl");
  const onEntry = (): void => stopped.throwIfAborted();
  stopped.addEventListener("abort", () => sandbox.stopAgent().catch(() => {}));
  try {
    const { ending } = await runAgent(harness, { ...start, model, sandbox, maxSteps, journalPath, onEntry });
    const kind = EXCEPTIONS[ending.type];
    if (kind) report.error = { kind, message: ending.reason ?? "the agent ran out of time" };
  } finally {
    report.usage = await writeTrajectory(harness, start, journalPath);
    report.isPriced = model.info.price !== undefined;
    await sandbox.stopAgent();
  }
}

/** From the journal, so that a rollout which was cut short has one too. */
async function writeTrajectory(harness: Harness, start: Start, journalPath: string): Promise<Usage | undefined> {
  const journal = readJournal(journalPath);
  if (!journal) return undefined;
  const player = await playerAt(harness, journal);
  const { usage, transcript } = player.run;
  player.close();
  const trial = { name: start.session, harness: harness.hash, model: start.options.name, simulated: false, usage };
  if (transcript.length > 0)
    writeText(join(start.logsDir, "trajectory.json"), JSON.stringify(trajectoryOf(trial, [player.run])));
  return usage;
}

/** Harbor leaves a trial out of its scores for each of these names. */
function kindOf(error: unknown): string {
  if (error instanceof InfrastructureError) return error.source === "model" ? error.kind : "RuntimeRequestError";
  return error instanceof InputError ? "UnsupportedModelParametersError" : "RuntimeRequestError";
}
