import { readOutputs } from "../../kernel/rollout/record.ts";
import { groupBy, unique } from "../../kernel/support/collections.ts";
import type { Task } from "../../kernel/task/task.ts";
import { isScored, type Trial } from "../../kernel/trial/trial.ts";
import { opaqueId } from "../../mining/blind.ts";
import type { Finding } from "../../mining/detect/finding.ts";
import { ownTrace } from "../../mining/store/store.ts";
import { agentSteps, type Step } from "../../mining/trace/trace.ts";

export interface TaskTrial {
  task: Task;
  trial: Trial;
}

export interface CasebookSource {
  /** Training tasks. A trial of any other is dropped. */
  tasks: readonly Task[];
  trials: readonly Trial[];
  /** The hash of the harness that is being edited. The trials may have run under others. */
  harness: string;
  blind: boolean;
  dirOf(trial: Trial): string;
}

/** Failures that went alike. */
export interface Loss {
  /** It holds no word of a task. */
  course: string;
  trials: Trial[];
}

/** A task that an author has read is no evidence on its edit, so the brief shows few. */
const MOST_CASES = 3;

/** The training tasks and trials that a turn's authors can open, by their opaque ids. */
export class Casebook {
  /** The scored trials that it was given, in an order that does not depend on how they came. */
  readonly given: readonly Trial[];
  /** Those, and what experiments add. */
  readonly trials: Trial[];
  private readonly traces = new Map<string, Step[]>();

  constructor(readonly source: CasebookSource) {
    const names = new Set(source.tasks.map(({ name }) => name));
    this.given = source.trials
      .filter((trial) => isScored(trial) && names.has(trial.task))
      .sort((a, b) => (opaqueId("trial", a.name) < opaqueId("trial", b.name) ? -1 : 1));
    this.trials = [...this.given];
  }

  add(trials: readonly Trial[]): void {
    this.trials.push(...trials.filter((trial) => isScored(trial) && !this.trial(opaqueId("trial", trial.name))));
  }

  task(id: string): Task | undefined {
    return this.source.tasks.find(({ name }) => opaqueId("task", name) === id);
  }

  trial(id: string): TaskTrial | undefined {
    const trial = this.trials.find(({ name }) => opaqueId("trial", name) === id);
    const task = this.source.tasks.find(({ name }) => name === trial?.task);
    return trial && task && { task, trial };
  }

  steps(trial: Trial): Step[] {
    const steps = this.traces.get(trial.name) ?? ownTrace(this.source.dirOf(trial));
    this.traces.set(trial.name, steps);
    return steps;
  }

  /** The given failures, the commonest course first. It takes no success to compare with. */
  losses(): Loss[] {
    const failures = this.given.filter(({ outcome }) => outcome === "failed");
    return [...groupBy(failures, (trial) => this.courseOf(trial))]
      .map(([course, trials]) => ({ course, trials }))
      .sort((a, b) => b.trials.length - a.trials.length);
  }

  /** The most telling trials, each of another task: of the largest loss, of the first finding, of the other losses. */
  cases(findings: readonly Finding[]): Trial[] {
    const passes = this.given.filter(({ outcome }) => outcome === "passed");
    const worth = ({ task, harness }: Trial): number =>
      2 * Number(harness === this.source.harness) + Number(passes.some((pass) => pass.task === task));
    const [largest = [], ...others] = this.losses().map(({ trials }) => trials.toSorted((a, b) => worth(b) - worth(a)));
    const cited = (findings[0]?.citations ?? []).flatMap(({ trial }) => this.trial(trial)?.trial ?? []);
    const shown: Trial[] = [];
    for (const choices of [largest, cited, ...others, passes, largest]) {
      // A finding about the largest loss would only show the same again.
      if (choices === cited && cited.some((trial) => largest.includes(trial))) continue;
      shown.push(...choices.filter(({ task }) => shown.every((other) => other.task !== task)).slice(0, 1));
    }
    return shown.slice(0, Math.min(MOST_CASES, Math.ceil(unique(this.given.map(({ task }) => task)).length / 2)));
  }

  private courseOf(trial: Trial): string {
    const turns = agentSteps(this.steps(trial));
    const kinds = turns.flatMap(({ calls }) => calls.map(({ kind }) => kind));
    const works = kinds.some((kind) => kind !== "claim" && kind !== "note");
    const written = this.source.blind ? undefined : readOutputs(this.source.dirOf(trial)).written;
    const course = [
      works ? "the model used the sandbox" : "the model never used the sandbox",
      2 * turns.filter(({ calls }) => calls.length === 0).length > turns.length && "most replies held no call",
      turns.some(({ cut }) => cut) && "a reply was cut at the length limit",
      written !== undefined && (written ? "wrote files" : "wrote no file in its directory"),
      `ended by ${trial.ending?.type ?? "a fault"}`,
    ];
    return course.filter(Boolean).join("; ");
  }
}
