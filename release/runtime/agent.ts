import { randomInt } from "node:crypto";
import { type JournalEntry, modelAtStart, type Start } from "../../kernel/driver/journal.ts";
import { Player } from "../../kernel/driver/player.ts";
import type { Run } from "../../kernel/driver/run.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import type { Model, Usage } from "../../kernel/model/model.ts";
import { perform } from "../../kernel/rollout/world.ts";
import type { AgentSandbox } from "../../kernel/sandbox/sandbox.ts";
import { recordWriter, writeText } from "../../kernel/support/files.ts";
import { seedOf } from "../../kernel/support/hash.ts";
import type { Ending } from "../../kernel/trial/trial.ts";

export const DEFAULTS = { timeoutSeconds: 1800, maxSteps: 300 };

export interface AgentOptions {
  instruction: string;
  model: Model;
  /** Where every command runs. The caller opens and closes it. */
  sandbox: AgentSandbox;
  timeoutSeconds?: number;
  maxSteps?: number;
  /** A folder of skills in the sandbox. */
  skillsDir?: string;
  /** Where to write the journal, one effect at a time. */
  journalPath?: string;
  /** Keys the mechanisms' randomness, and `sim`. Left out, it is drawn. */
  seed?: number;
  /** Hears each effect when it is done. */
  onEntry?(entry: JournalEntry): void;
}

export interface AgentResult {
  ending: Ending;
  steps: number;
  usage: Usage;
  /** The transcript, the history and the firings. */
  run: Run;
}

/** Runs a harness on one instruction, with no workspace. Throws `InfrastructureError` if the model or the sandbox fails. */
export async function runAgent(harness: Harness, options: AgentOptions): Promise<AgentResult> {
  const { instruction, model, skillsDir, journalPath, seed = randomInt(2 ** 32) } = options;
  const { timeoutSeconds = DEFAULTS.timeoutSeconds, maxSteps = DEFAULTS.maxSteps } = options;
  const start: Start = {
    type: "start",
    format: 1,
    seed,
    startedAt: Date.now(),
    maxSteps,
    task: { instruction, timeoutSeconds, skillsDir },
    ...modelAtStart(model.info),
  };
  if (journalPath) writeText(journalPath, "");
  const append = journalPath ? recordWriter<JournalEntry>(journalPath) : undefined;
  const player = await Player.start(harness, start);
  const world = { model, sandbox: options.sandbox };
  let told = 0;
  const tell = (): void => {
    for (const entry of player.entries.slice(told)) {
      append?.(entry);
      options.onEntry?.(entry);
    }
    told = player.entries.length;
  };
  try {
    for (tell(); player.pending; tell()) {
      const { request, by } = player.pending;
      const done = await perform(request, player.run, world, seedOf(seed, told));
      player.answer({ type: "effect", step: player.run.step, by, request, ...done });
    }
  } finally {
    player.close();
  }
  const { run } = player;
  return { ending: player.ending as Ending, steps: run.step, usage: run.usage, run };
}
