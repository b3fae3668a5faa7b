import { join } from "node:path";
import type { Model } from "../../kernel/model/model.ts";
import { localQueue } from "../../kernel/rollout/queue.ts";
import type { SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { Budget } from "../../measure/budget.ts";
import { Lab } from "../../measure/lab.ts";

/** A lab with no cap that keeps its trials in `dir`. */
export function labIn(dir: string, solver: Model, sandbox: SandboxProvider): Lab {
  const budget = new Budget(join(dir, "spend.jsonl"));
  const rig = { model: budget.meter(solver, "solver"), sandboxFor: () => sandbox, trialsDir: join(dir, "trials") };
  const settings = { scoring: { key: "reward", threshold: 1 }, maxSteps: 40, repliesDir: dir };
  return new Lab({ ...settings, rig, budget, queue: localQueue(rig, 4), connect: async () => undefined });
}
