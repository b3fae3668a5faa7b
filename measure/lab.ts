import type { Harness } from "../kernel/harness/harness.ts";
import type { Model, ModelInfo } from "../kernel/model/model.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";

/** Who acts in a rollout: a harness with the solver model, the reference solution, nobody, or fixed commands. */
export type Agent = Harness | "oracle" | "nop" | { commands: readonly string[] };

export type Role = "solver" | "diagnoser" | "proposer" | "reviewer" | "writer";

/**
 * Everything that costs money. Results are stored under what was asked, so asking again is free: that is how a
 * killed command resumes. Methods throw `StoppedError` at a budget's cap or in an outage.
 */
export interface Lab {
  solver: ModelInfo;
  /** One rollout. A new `attempt` label gives a fresh one. Call it many times at once: the lab limits concurrency. */
  trial(agent: Agent, task: Task, attempt: string): Promise<Trial>;
  /** The folder of a stored trial, laid out as Harbor lays it out. */
  dirOf(trial: Trial): string;
  /** A metered model that remembers its answers. Gives `undefined` when no real model is set for the role. */
  model(role: Exclude<Role, "solver">): Promise<Model | undefined>;
}
