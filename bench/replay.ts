import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Effect, type Journal, journalPath, readJournal } from "../kernel/driver/journal.ts";
import { Player } from "../kernel/driver/player.ts";
import { applyEdits, baselineHarness, type Harness } from "../kernel/harness/harness.ts";
import { NO_USAGE } from "../kernel/model/model.ts";
import { recordWriter } from "../kernel/support/files.ts";
import { type Random, seededRandom } from "../kernel/support/random.ts";
import { dryReplay } from "../measure/replay.ts";

const TRIALS = 1000;
const STEPS = 50;
const TARGET_SECONDS = 20;
const PASSED = { ending: { type: "claim" }, usage: NO_USAGE } as const;

/** It runs at every step and never fires, so every journal is replayed to its end. */
const QUIET_EDIT = {
  "observation/quiet.ts": `import { mechanism } from "../contract.ts";
export default mechanism("observation", {
  id: "quiet",
  purpose: "Explains a kill.",
  hooks: { afterTool: ({ text, exitCode }) => (exitCode === 137 ? text + " (killed)" : undefined) },
});`,
};

/** Times dry replay of long journals, reading them from disk included. */
export async function run(args: string[]): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "lorimer-bench-"));
  try {
    const base = baselineHarness();
    const paths = Array.from({ length: TRIALS }, (_, index) => journalPath(join(dir, `${index}`)));
    for (const [index, path] of paths.entries()) await record(base, path, seededRandom(index));

    const candidate = applyEdits(base, QUIET_EDIT);
    const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
    let reached = 0;
    for (const path of paths) if ((await dryReplay(PASSED, readJournal(path) as Journal, candidate)).reach) reached++;
    const { user, system } = process.cpuUsage(cpuBefore);
    const result = {
      trials: TRIALS,
      steps: STEPS,
      reached,
      seconds: (performance.now() - began) / 1000,
      cpuSeconds: (user + system) / 1e6,
    };
    const took = `${result.seconds.toFixed(1)} s (${result.cpuSeconds.toFixed(1)} s of CPU; target ${TARGET_SECONDS} s)`;
    console.log(
      args.includes("--json")
        ? JSON.stringify(result)
        : `${TRIALS} trials of ${STEPS} steps, ${reached} reached: ${took}`,
    );
  } finally {
    rmSync(dir, { recursive: true });
  }
}

async function record(harness: Harness, path: string, random: Random): Promise<void> {
  const task = { instruction: "Make the build pass.", timeoutSeconds: 3600 };
  const model = { protocol: "native", contextTokens: 1_000_000 } as const;
  const player = await Player.start(harness, {
    type: "start",
    format: 1,
    seed: 0,
    startedAt: 0,
    maxSteps: 300,
    task,
    model,
  });
  while (player.pending) {
    const { step } = player.run;
    const answer = player.pending.request.type === "model" ? replyAt(step) : outputOf(random);
    player.answer({ type: "effect", step, ...player.pending, answer, seconds: 1 });
  }
  recordWriter(path)(...player.entries);
  player.close();
}

function replyAt(step: number): Effect["answer"] {
  const [name, args] =
    step < STEPS - 1 ? ["bash", { command: `make part-${step} 2>&1 | tee build.log` }] : ["task_complete", {}];
  const text = "The last part built, so I will go on to the next and look at what the compiler says. ".repeat(3);
  return {
    type: "reply",
    reply: { role: "assistant", text, calls: [{ id: `call-${step}`, name, json: JSON.stringify(args) }] },
    usage: NO_USAGE,
  };
}

/** Sizes are spread evenly on a log scale from 50 bytes to 20 KB, for a mean of 3.3 KB. */
function outputOf(random: Random): Effect["answer"] {
  const output = "".padEnd(50 * 400 ** random(), 'cc -c "src/part.c" -o build/part.o: warning: unused variable\n');
  return { type: "result", result: { output, exitCode: 0 } };
}
