import { join } from "node:path";
import { z } from "zod";
import { Relay } from "../../adapters/harbor/relay.ts";
import { connectModel } from "../../adapters/model/connect.ts";
import { solverSettingsSchema } from "../../adapters/model/settings.ts";
import { remoteSandbox } from "../../adapters/sandbox/remote/sandbox.ts";
import { MOST_STEPS } from "../../kernel/driver/driver.ts";
import { readJournal } from "../../kernel/driver/journal.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import { EMPTY_REPLY, type Model, type ModelInfo, type Usage } from "../../kernel/model/model.ts";
import { trajectoryOf } from "../../kernel/rollout/atif.ts";
import { playerAt } from "../../kernel/rollout/play.ts";
import { InfrastructureError, InputError, messageOf } from "../../kernel/support/errors.ts";
import { checked, writeText } from "../../kernel/support/files.ts";
import { DEFAULT_AGENT_SECONDS } from "../../kernel/task/stages.ts";
import { EXCEPTIONS } from "../../kernel/trial/result.ts";
import { Budget, BudgetError, type Caps, defaultCapFor } from "../../measure/budget.ts";
import { runAgent } from "./agent.ts";

const startSchema = z.object({
  instruction: z.string(),
  logsDir: z.string(),
  session: z.string(),
  timeoutSeconds: z.number().default(DEFAULT_AGENT_SECONDS),
  skillsDir: z.string().optional(),
  options: solverSettingsSchema.extend({
    max_steps: z.int().positive().max(MOST_STEPS).optional(),
    max_usd: z.number().positive().optional(),
    max_total_tokens: z.int().positive().optional(),
  }),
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
    if (!relay.stopped.aborted) report.error = errorOf(error);
  }
  relay.finish(report);
}

async function serve(harness: Harness, start: Start, relay: Relay, report: Report): Promise<void> {
  const { max_steps: maxSteps, max_usd: usd, max_total_tokens: tokens, ...settings } = start.options;
  const { stopped } = relay;
  const [connected, sandbox] = await Promise.all([
    connectModel(settings),
    remoteSandbox((script) => relay.exec(script)),
  ]);
  const capped = new Budget(join(start.logsDir, "spend.jsonl"), capsFor(connected.info, usd, tokens)).meter(
    connected,
    "solver",
  );
  const model: Model = { ...capped, complete: (request) => capped.complete({ ...request, signal: stopped }) };
  const journalPath = join(start.logsDir, "journal.jsonl");
  const onEntry = (): void => stopped.throwIfAborted();
  stopped.addEventListener("abort", () => sandbox.stopAgent().catch(() => {}));
  let isInTime = false;
  try {
    const { ending } = await runAgent(harness, { ...start, model, sandbox, maxSteps, journalPath, onEntry });
    isInTime = ending.type !== "timeout";
    const kind = EXCEPTIONS[ending.type];
    if (kind) report.error = { kind, message: ending.reason ?? "the agent ran out of time" };
  } finally {
    report.usage = await writeTrajectory(harness, start, journalPath);
    report.isPriced = model.info.price !== undefined;
    await (isInTime ? sandbox.leave() : sandbox.stopAgent());
  }
}

/** With neither cap given, a trial gets what a workspace would. */
function capsFor(model: ModelInfo, usd?: number, tokens?: number): Caps {
  if (usd !== undefined && !model.price)
    throw new InputError(`No price is known for ${model.name}. Give price, or max_total_tokens in place of max_usd.`);
  return (usd ?? tokens) === undefined ? defaultCapFor(model) : { usd, tokens };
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
function errorOf(error: unknown): Report["error"] {
  if (!(error instanceof BudgetError)) return { kind: kindOf(error), message: messageOf(error) };
  const message = "The next call could pass this trial's cap. Raise it with --ak max_usd=N or --ak max_total_tokens=N.";
  return { kind: "BudgetExceededError", message };
}

function kindOf(error: unknown): string {
  if (error instanceof InfrastructureError) {
    if (error.source !== "model") return "RuntimeRequestError";
    return error.kind === EMPTY_REPLY ? "UnknownApiError" : error.kind;
  }
  return error instanceof InputError ? "UnsupportedModelParametersError" : "RuntimeRequestError";
}
