import type { Journal } from "../driver/journal.ts";
import type { Harness } from "../harness/harness.ts";
import type { Model } from "../model/model.ts";
import type { SandboxProvider } from "../sandbox/sandbox.ts";
import type { Task } from "../task/task.ts";
import type { Scoring } from "../trial/trial.ts";
import type { Mirror } from "./world.ts";

/** Who acts in a rollout: a harness with the solver model, the reference solution, nobody, or fixed commands. */
export type Agent = Harness | "oracle" | "nop" | { commands: readonly string[] };

/** The unit of work in a queue: one rollout, or the continuations of one fork. It is plain data. */
export interface Job {
  task: Task;
  arms: readonly Arm[];
  /** The parent trial, and its journal up to the fork. */
  fork?: { parent: string; step: number; journal: Journal };
  maxSteps: number;
  scoring: Scoring;
}

export interface Arm {
  /** The trial's name. */
  name: string;
  agent: Agent;
  attempt: string;
}

/** What a machine needs to run jobs. */
export interface Rig {
  model: Model;
  sandboxFor(task: Task): SandboxProvider;
  trialsDir: string;
  mirror?: Mirror;
}

export function isHarness(agent: Agent): agent is Harness {
  return typeof agent === "object" && "files" in agent;
}
