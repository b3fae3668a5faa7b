import { join } from "node:path";
import { catalogSource } from "../../evolve/catalog/edits.ts";
import { writeText } from "../../kernel/support/files.ts";
import { seededRandom } from "../../kernel/support/random.ts";
import { readTask } from "../../kernel/task/read.ts";
import { STARTER_FAMILIES } from "../../sim/families.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { branchOf, Repository } from "../../workspace/repository.ts";
import { storedSplits } from "../../workspace/tasks.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { madeUpInstruction, writeTask } from "../corpus/texts.ts";
import { ownWorkspace } from "../report/workspace.ts";
import { SERVER_PROGRAM, startQueueServer } from "../scale/cluster.ts";
import type { Scenario, Step } from "./timed.ts";

/** No test, demo or other benchmark draws its tasks with this seed. */
const SEED = 70_331;
const FAMILIES = STARTER_FAMILIES.length;
const QUEUED = 8;
/** A cap that never binds, so that the commands keep track of one as they do for a paid model. */
const INIT = "init -m sim -p tasks --max-tokens 9000M";
const EDITS = { observation: "observation/fold-repeats.ts", loop: "loop/break-ruts.ts" } as const;

/** The commands that `sim` can serve, or that need no model. */
export const SIMULATED: Record<string, Scenario> = { corpus, validation, start, evolving, stored, race, release };

function corpus(dir: string, scale: number): Step[] {
  const size = 100 * scale;
  const step = (name: string, args: string): Step => plain(name, size, "tasks", args);
  return [
    after(() => writeCorpus(dir, size), step("corpus list", "corpus list tasks")),
    { ...step("corpus screen", "corpus screen tasks --against benchmark.jsonl --no-sentence-model"), prepares: true },
    step("corpus review", "corpus review tasks --export review.toml"),
    step("corpus split", "corpus split tasks --no-measure"),
  ];
}

function validation(dir: string, scale: number): Step[] {
  const families = STARTER_FAMILIES.filter((_, index) => index % 9 === 0).map(({ name }) => name);
  const write = (): unknown => writeStarterTasks(join(dir, "tasks"), { families, perFamily: scale, seed: SEED });
  return [after(write, plain("corpus validate", families.length * scale, "tasks", "corpus validate tasks"))];
}

function start(dir: string, scale: number): Step[] {
  const step = (name: string, args: string): Step => plain(name, FAMILIES * scale, "tasks", args);
  const worker: Step = {
    ...plain("worker", QUEUED * scale, "rollouts", ""),
    async run(lorimer) {
      const server = await startQueueServer();
      const families = STARTER_FAMILIES.slice(0, QUEUED).map(({ name }) => `-i ${name}-*`);
      const queue = `--queue ${server.url}`;
      return lorimer(`worker ${queue}`, () =>
        lorimer(`-C queued run -m sim -p tasks ${families.join(" ")} ${queue}`),
      ).finally(server.kill);
    },
  };
  const edit = (): void => writeText(join(dir, "harness", EDITS.observation), catalogSource(EDITS.observation));
  return [
    initialized(dir, scale),
    step("doctor", "doctor"),
    step("plan", "plan"),
    { ...step("run", "run"), prepares: true },
    step("run, again", "run"),
    ...(SERVER_PROGRAM ? [worker] : []),
    after(edit, { ...step("verify", ""), run: async (lorimer) => lorimer(`verify ${await aTrainingTask(dir)}`) }),
    step("gate", `gate observation --allowance ${10 * scale}`),
  ];
}

function evolving(dir: string, scale: number): Step[] {
  const size = 60 * scale;
  const step = (name: string, args: string): Step => plain(name, size, "rollouts allowed", args);
  return [
    { ...initialized(dir, scale), name: "" },
    { ...step("evolve", `evolve observation --max-rollouts ${size} --batch 6`), prepares: true },
    step("evolve, again", `evolve observation --max-rollouts ${size} --batch 6`),
    step("ledger", "ledger"),
    step("mine", "mine"),
    step("search", "search permission denied"),
    step("search, again", "search no such file"),
    step("import", "-C imported import .lorimer/trials"),
  ];
}

/** Made-up trials of 75 steps each, with their model calls, rounds and edits. */
function stored(dir: string, scale: number): Step[] {
  const size = 1000 * scale;
  return [
    after(() => ownWorkspace(dir, size), plain("status", size, "trials", "-C own status")),
    plain("log", 30 * scale, "edits", "-C own log --diff"),
    plain("report", size, "trials", "-C own report"),
  ];
}

function race(dir: string, scale: number): Step[] {
  const size = 60 * scale;
  return [
    { ...initialized(dir, scale), name: "" },
    plain("evolve, all modules", size, "rollouts allowed", `evolve --all --max-rollouts ${size} --batch 6`),
  ];
}

function release(dir: string, scale: number): Step[] {
  const step = (name: string, args: string): Step => plain(name, FAMILIES * scale, "tasks", args);
  async function commitEdits(): Promise<void> {
    for (const module of ["observation", "loop"] as const) {
      const edit = { [EDITS[module]]: catalogSource(EDITS[module]) };
      await new Repository(join(dir, "harness")).commit(branchOf(module), edit, `Edit ${module}`);
    }
  }
  return [
    { ...initialized(dir, scale), name: "" },
    after(commitEdits, plain("merge", 40 * scale, "rollouts allowed", `merge --allowance ${40 * scale}`)),
    step("eval", "eval -k 1 --no-sentence-model"),
    step("export", "export"),
    step("promote", "promote"),
  ];
}

function plain(name: string, size: number, grows: string, args: string): Step {
  return { name, size, grows, run: (lorimer) => lorimer(args) };
}

/** The step, once `prepare` has written its input. That is not timed. */
function after(prepare: () => unknown, step: Step): Step {
  return {
    ...step,
    prepares: true,
    async run(lorimer) {
      await prepare();
      return step.run(lorimer);
    },
  };
}

function initialized(dir: string, scale: number): Step {
  const write = (): unknown => writeStarterTasks(join(dir, "tasks"), { perFamily: scale, seed: SEED });
  return after(write, plain("init", FAMILIES * scale, "tasks", INIT));
}

export async function aTrainingTask(dir: string): Promise<string | undefined> {
  return storedSplits(await openWorkspace(dir))?.train[0]?.name;
}

/** Tasks, and a benchmark of as many, of which one in twenty is a copy. */
function writeCorpus(dir: string, size: number): void {
  const random = seededRandom(SEED);
  const folders = writeStarterTasks(join(dir, "seeds"), { perFamily: 2, seed: SEED });
  const seeds = folders.map((folder) => readTask(folder).instruction);
  const benchmark = Array.from({ length: size }, (_, index) => {
    const instruction = madeUpInstruction(seeds, random);
    writeTask(join(dir, "tasks", `task-${index}`), instruction);
    return { id: `other-${index}`, instruction: index % 20 === 0 ? instruction : madeUpInstruction(seeds, random) };
  });
  writeText(join(dir, "benchmark.jsonl"), benchmark.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
}
