import { obstacleIn, WATCHED_TESTS, withoutNotes } from "../sandbox/obstacle.ts";
import { failedDownloadIn, reportsResults } from "../sandbox/rewards.ts";
import type { SandboxProvider } from "../sandbox/sandbox.ts";
import { beginStage } from "../sandbox/stages.ts";
import { runSolution, type Verification, verify } from "../sandbox/verify.ts";
import { InfrastructureError } from "../support/errors.ts";
import type { Stage } from "../task/task.ts";
import type { Job } from "./job.ts";

/** Failures that a control has shown to be the agent's. One more that ends alike needs no control of its own. */
const confirmed = new WeakMap<SandboxProvider, Set<string>>();

/** Runs a stage's tests in fresh sandboxes that no agent has touched, to learn who is to blame for a failure. */
export class Control {
  constructor(
    private readonly job: Job,
    private readonly provider: SandboxProvider,
    private readonly stage: Stage,
  ) {}

  /**
   * Gives a verification that stands: a pass, or a failure that the agent may have caused. Throws `InfrastructureError`
   * if the tests do no better without the agent.
   */
  async confirm(tried: Verification, tryAgain: () => Promise<Verification>): Promise<Verification> {
    const { task, scoring } = this.job;
    const { output, problem } = tried;
    const lacksTools =
      failedDownloadIn(output) !== undefined || obstacleIn(output, this.stage.instruction) !== undefined;
    const hasReward = scoring.key in tried.rewards;
    const hasRun = (reportsResults(output) || tried.failedTests.length > 0) && !lacksTools;
    if (this.passes(tried) || (hasReward && hasRun)) return tried;

    const known = confirmed.get(this.provider) ?? new Set();
    confirmed.set(this.provider, known);
    const key = JSON.stringify([task.hash, this.stage.name, problem?.kind, hasReward, endOf(output)]);
    if (lacksTools || !known.has(key)) {
      const excuse = await this.excuseFor(tried);
      // A reward under another name is kept, since it is the setting that is wrong.
      if (excuse && !hasReward && !problem) return tried;
      if (excuse) throw excuse;
      known.add(key);
    }
    // The tests work now, so the outage that they met may be over.
    const last = failedDownloadIn(output) || (lacksTools && this.isOnline) ? await tryAgain() : tried;
    if (last.problem || scoring.key in last.rewards) return last;
    return {
      ...last,
      problem: new InfrastructureError("RewardKeyError", `The tests gave no "${scoring.key}".`, false),
    };
  }

  /** Whether the tests end with a reward in a sandbox that no agent has touched. */
  async works(): Promise<boolean> {
    return (
      this.hasReward(await this.run("nothing")) ||
      (this.job.task.hasSolution && this.hasReward(await this.run("solution")))
    );
  }

  private async excuseFor(tried: Verification): Promise<InfrastructureError | undefined> {
    const solved = this.stage.solutionDir ? await this.run("solution") : undefined;
    if (solved && this.passes(solved)) return undefined;
    const untouched = await this.run("nothing");
    const obstacle = obstacleIn(untouched.output, this.stage.instruction);
    if (!this.hasReward(tried) && !this.hasReward(untouched)) {
      const { kind = "RewardKeyError", message = "" } = tried.problem ?? {};
      const why = obstacle ? `: ${obstacle}` : "";
      return new InfrastructureError(
        kind,
        `${message} They give no reward on an untouched sandbox either${why}.`,
        this.isOnline,
      );
    }
    const end = endOf(tried.output);
    const isAlike = end === endOf(withoutNotes(untouched.output)) || failedDownloadIn(tried.output) !== undefined;
    if (!isAlike) return undefined;
    // A line that names a path of the instruction is about the work, and the solution may simply be wrong.
    const isAboutWork =
      this.stage.instruction.match(/\/[\w/-]+/g)?.some((path) => end.includes(endOf(path))) || reportsResults(end);
    const failsSolution = solved?.isSolved && end !== "" && end === endOf(solved.output) && !isAboutWork;
    const evidence = obstacle
      ? `on an untouched sandbox too, ${obstacle}`
      : failsSolution && `they end alike on the task's own solution: ${end}`;
    return evidence ? new InfrastructureError("VerifierSetupError", `The tests never ran: ${evidence}`) : undefined;
  }

  /** Earlier stages get their solutions either way, since a later one may build on them. */
  private async run(work: "solution" | "nothing"): Promise<Verification & { isSolved: boolean }> {
    const { task } = this.job;
    const sandbox = await this.provider.open(task);
    try {
      let isSolved = false;
      for (const stage of task.stages.slice(0, task.stages.indexOf(this.stage) + 1)) {
        await beginStage(task, sandbox, stage);
        const solves = stage.solutionDir && (work === "solution" || stage !== this.stage);
        isSolved = Boolean(solves) && (await runSolution(task, sandbox, stage)).exitCode === 0;
      }
      const isWatched = work === "nothing" && this.provider.name === "container";
      return { ...(await verify(task, sandbox, this.stage, isWatched ? WATCHED_TESTS : undefined)), isSolved };
    } finally {
      await sandbox.close();
    }
  }

  /** Only with a network can the same tests fare otherwise at another time. */
  private get isOnline(): boolean {
    return this.provider.name === "container" && this.stage.verifier.network === "public";
  }

  private hasReward({ rewards }: Verification): boolean {
    return this.job.scoring.key in rewards;
  }

  private passes({ rewards }: Verification): boolean {
    const { key, threshold } = this.job.scoring;
    return (rewards[key] ?? Number.NEGATIVE_INFINITY) >= threshold;
  }
}

/** A reference solution, or doing nothing, is itself the control. Throws if its tests gave no reward or had no tools. */
export function refuseUnrun(tried: Verification, { verifier }: Stage): Verification {
  if (tried.problem) throw tried.problem;
  const isZero = Object.values(tried.rewards).every((reward) => reward === 0);
  const download =
    isZero && verifier.network === "public" && !reportsResults(tried.output) && failedDownloadIn(tried.output);
  if (download)
    throw new InfrastructureError("VerifierSetupError", `The tests could not download their tools: ${download}`);
  return tried;
}

/** The last line, without the numbers that differ from run to run. */
function endOf(output: string): string {
  const lines = output.trimEnd();
  return lines
    .slice(lines.lastIndexOf("\n") + 1)
    .slice(-300)
    .replace(/\d+/g, "N");
}
