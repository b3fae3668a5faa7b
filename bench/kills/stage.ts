import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { groupBy, sum } from "../../kernel/support/collections.ts";
import { readText, writeText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Spend } from "../../measure/account.ts";
import { Budget } from "../../measure/budget.ts";
import { fillDisk } from "./disk.ts";
import type { ModelServer } from "./models.ts";
import type { Kind, Point } from "./points.ts";
import { type Scenario, writeTasks } from "./scenarios.ts";
import { differences, finishedTrials, type Snapshot, snapshotOf, withSortedKeys } from "./snapshot.ts";
import type { Trap } from "./tripwire.ts";

/** A scenario's commands, each run again after every kill until it ended by itself. */
export interface Run {
  /** The points that were reached. */
  kills: Point[];
  /** How much there was of each kind of work. `heard` counts the replies that reached the command. */
  work: Partial<Record<Kind | "heard", number>>;
  snapshot: Snapshot;
  /** The trials that had finished at a kill, and those of them that were gone or different in the end. */
  finished: number;
  lost: string[];
  spent: Spend;
  /** The tokens that the server billed. */
  billed: number;
  /** How many replies may have come when there was no room to keep them. */
  unkept: number;
}

const TASKS = 16;
/** A call in each arm of four forks. */
const MOST_IN_FLIGHT = 8;
const SIM_CONTEXT_TOKENS = 8000;
const FULL_DISK = /^lorimer: Could not write to .*: no space left on device\.\nMake room and run the same command/m;
/** About as long as a restart takes to come to its first commit. */
const ORPHAN_SECONDS = 1.5;

/** Where a scenario is run. Every run starts from the same files in the same folder, since some files hold paths. */
export class Stage {
  readonly dir: string;

  constructor(
    private readonly root: string,
    private readonly scenario: Scenario,
    private readonly models: ModelServer,
    /** A small disk to run on. It is filled at each point, and the command is left to notice. */
    private readonly disk?: string,
  ) {
    this.dir = join(disk ?? root, "run");
  }

  /** Makes the starting files, and gives the run that is never killed. */
  async prepare(): Promise<Run> {
    const { dir, models } = this;
    const solver = `name = "local/scripted"\nbase_url = "${models.url}"\nprice = { input = 1, output = 4 }`;
    writeText(join(dir, "lorimer.toml"), `sandbox = "embedded"\n\n[solver]\n${solver}\n`);
    models.tasks = writeTasks(join(dir, "tasks"), TASKS).map((folder) => readTask(folder));
    await this.scenario.prepare?.(dir);
    cpSync(dir, join(this.root, "start"), { recursive: true });
    const unbroken = await this.run([]);
    const shown = Object.entries(unbroken.snapshot).flatMap(([name, text]) =>
      /^(the output|git's)/.test(name) ? text : [],
    );
    if (!this.scenario.achieves.test(shown.join("\n"))) throw new Error(`The work was not done:\n${shown.join("\n")}`);
    return unbroken;
  }

  /** `afterKill` may do damage, to show that it is noticed. */
  async run(points: readonly Point[], afterKill?: (dir: string) => void): Promise<Run> {
    const { root, dir, models } = this;
    const tallyPath = join(root, "tally");
    const [indexDir, ballastPath] = [join(dir, ".lorimer/index"), this.disk && join(this.disk, "ballast")];
    const trap = { points, tallyPath, indexDir, ballastPath, orphanSeconds: ORPHAN_SECONDS };
    rmSync(dir, { recursive: true });
    cpSync(join(root, "start"), dir, { recursive: true });
    writeText(tallyPath, "");
    models.bills = [];
    const outputs: string[] = [];
    let finished: Snapshot = {};
    for (const command of this.scenario.commands) {
      let output = await this.attempt(command, trap);
      for (; output === undefined; output = await this.attempt(command, trap)) {
        finished = { ...finishedTrials(dir), ...finished };
        afterKill?.(dir);
      }
      outputs.push(output);
    }
    if (!this.disk && points.some(({ kind, way }) => kind === "git" && !way)) await setTimeout(1000 * ORPHAN_SECONDS);
    const [tally, kept] = [readText(tallyPath).split("\n"), finishedTrials(dir)];
    const work = [...groupBy(tally, String)].map(([kind, lines]) => [kind, lines.length]);
    const isHit = (point: Point): boolean =>
      point.kind === "call" ? point.at <= models.bills.length : tally.includes(`hit ${JSON.stringify(point)}`);
    return {
      kills: points.filter(isHit),
      work: { ...Object.fromEntries(work), call: models.bills.length },
      snapshot: snapshotOf(dir, outputs),
      finished: Object.keys(finished).length,
      lost: Object.keys(finished).filter((path) => kept[path] !== finished[path]),
      spent: new Budget(join(dir, ".lorimer/spend.jsonl")).spent,
      billed: sum(models.bills),
      unkept: this.disk ? points.length * MOST_IN_FLIGHT : 0,
    };
  }

  /** Gives the exit status and the output, or `undefined` if the command was killed or said that the disk is full. */
  private async attempt(command: string, trap: Trap): Promise<string | undefined> {
    const [tripwire, main] = [packagePath("dist/bench/kills/tripwire.js"), packagePath("dist/cli/main.js")];
    const child = spawn(process.execPath, ["--import", tripwire, main, ...command.split(" "), "--json"], {
      cwd: this.dir,
      env: { ...process.env, KILLS_TRAP: JSON.stringify(trap) },
    });
    const { points, ballastPath } = trap;
    this.models.onCall = (count, isAnswered) => {
      if (!points.some(({ kind, at, way }) => kind === "call" && at === count && way === Number(isAnswered))) return;
      if (ballastPath) fillDisk(ballastPath);
      else child.kill("SIGKILL");
    };
    const [stdout, stderr] = [text(child.stdout), text(child.stderr)];
    const [status, signal] = await once(child, "exit");
    const wasFull = ballastPath !== undefined && existsSync(ballastPath);
    if (wasFull) rmSync(ballastPath);
    if (signal === "SIGKILL" || (wasFull && status === 3 && FULL_DISK.test(await stderr))) return undefined;
    return `Exit ${status ?? signal}\n${withSortedKeys(await stdout) || (await stderr)}`;
  }
}

/** Each way in which a killed run falls short of an unbroken one. */
export function faultsOf(run: Run, unbroken: Run): string[] {
  const { work, spent, billed } = run;
  const heardTwice = (work.heard ?? 0) - (unbroken.work.heard ?? 0);
  const least = unbroken.spent.tokens;
  // `sim` is called inside the process and has no bill, so it is held to the calls that can be in flight.
  const most = billed || least + run.kills.length * MOST_IN_FLIGHT * SIM_CONTEXT_TOKENS;
  return [
    ...run.lost.map((path) => `lost: ${path}`),
    heardTwice > run.unkept && `repeated: ${heardTwice} calls whose replies had arrived`,
    billed > spent.tokens + spent.unanswered.tokens && `uncounted: ${billed} tokens were billed, and caps count less`,
    (spent.tokens < least || spent.tokens > most) && `miscounted: ${spent.tokens} tokens, not ${least} to ${most}`,
    spent.rollouts !== unbroken.spent.rollouts && `miscounted: ${spent.rollouts} rollouts`,
    ...differences(unbroken.snapshot, run.snapshot).map((difference) => `different: ${difference}`),
  ].filter((fault) => typeof fault === "string");
}
