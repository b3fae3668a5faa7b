import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { writeText } from "../../kernel/support/files.ts";
import { PRIMER_FAMILIES } from "../../sim/families.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { branchOf } from "../../workspace/repository.ts";
import { splitsOf } from "../../workspace/tasks.ts";
import { ensureWorkspace } from "../../workspace/workspace.ts";
import { startLorimer } from "../scale/cluster.ts";
import { HELPFUL } from "./models.ts";

export interface Scenario {
  /** Its share of 100 points. */
  points: number;
  /** Fills the folder that the commands run in. It already has `tasks/`, and a `lorimer.toml` for the scripted models. */
  prepare?(dir: string): Promise<void> | void;
  commands: string[];
  /** Shows, in the output or the refs, that the commands did the work that is meant to be killed. */
  achieves: RegExp;
}

const SMALL = "--batch 4 --epochs 1 --max-rollouts";

export const SCENARIOS = {
  "evolve --all": { points: 20, commands: [`evolve --all -p tasks -k 1 ${SMALL} 150`], achieves: /heads\/module/ },
  "evolve, branch checked out": {
    points: 15,
    async prepare(dir) {
      const { repository } = await ensureWorkspace(dir);
      await repository.change(["switch", "--create", branchOf("observation")]);
      appendFileSync(join(repository.dir, "context/prompt.ts"), "// Not committed.\n");
    },
    commands: [`evolve observation -p tasks -k 1 ${SMALL} 70`],
    achieves: /Add observation\/reread/,
  },
  "evolve with sim": {
    points: 10,
    prepare(dir) {
      writeText(join(dir, "lorimer.toml"), '[solver]\nname = "sim"\n');
      const families = "count-level clear-scratch move-reports unique-tags change-setting upper-case".split(" ");
      writeStarterTasks(join(dir, "starter"), { families, perFamily: 2 });
    },
    commands: [`evolve completion -p starter -k 2 ${SMALL} 80`],
    achieves: /"verdict"/,
  },
  merge: {
    points: 20,
    async prepare(dir) {
      const workspace = await ensureWorkspace(dir);
      await splitsOf(workspace, { path: join(dir, "tasks") });
      for (const module of ["observation", "context"] as const) {
        const { path, source } = HELPFUL[module];
        await workspace.repository.commit(branchOf(module), { [path]: source }, `Add ${path}`);
      }
      appendFileSync(join(dir, "harness/context/prompt.ts"), "// Not committed.\n");
    },
    commands: ["merge --allowance 40 --max-rollouts 100"],
    achieves: /tags\/v1-/,
  },
  import: {
    points: 15,
    async prepare(dir) {
      const other = await startLorimer(["-C", join(dir, "other"), "run", "-m", "sim", "-p", join(dir, "tasks")]);
      await new Promise((resolve) => other.child.on("close", resolve));
    },
    commands: ["import other/.lorimer/trials", "search README"],
    achieves: /"snippet"/,
  },
  corpus: {
    points: 20,
    prepare(dir) {
      writeText(join(dir, "data/numbers.csv"), "4000\n800\n21\n");
      writeTasks(join(dir, "corpus"), 4);
    },
    commands: [
      "corpus generate data -o corpus --count 2 -k 1",
      "corpus validate corpus -k 1",
      "corpus split corpus -k 1",
    ],
    achieves: /"data-.*"screenedAgainst"/s,
  },
} satisfies Record<string, Scenario>;

/** Tasks that one command solves. Gives their folders. */
export function writeTasks(dir: string, count: number): string[] {
  // Neighbours are alike, and a split would join them into one family.
  const families = PRIMER_FAMILIES.filter((_, index) => index % 4 === 0).map(({ name }) => name);
  return writeStarterTasks(dir, { perFamily: 1, families: families.slice(0, count) });
}
