import type { ModelSettings } from "../adapters/model/settings.ts";
import { allowedServers } from "../adapters/queue/solver.ts";
import { Worker, type WorkerSetup } from "../adapters/queue/worker.ts";
import { containerSandbox } from "../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../adapters/sandbox/embedded/provider.ts";
import type { Model } from "../kernel/model/model.ts";
import { hashOf } from "../kernel/support/hash.ts";
import type { Task } from "../kernel/task/task.ts";
import { connectSolver } from "./lab.ts";

export interface WorkerOptions extends Pick<WorkerSetup, "onTrial" | "onProblem"> {
  /** A Redis or Valkey URL. */
  queue: string;
  concurrency?: number;
  patienceSeconds?: number;
  engine?: string;
  /** Model servers that jobs may name, each as `URL` or `URL=KEY_VARIABLE`. */
  allowServers?: readonly string[];
  /** The host variables that tasks may ask for. */
  allowEnv?: readonly string[];
}

/** Starts taking jobs from a shared queue. It needs no workspace. */
export function startWorker(options: WorkerOptions): Promise<Worker> {
  const { queue, concurrency = 4, patienceSeconds = 20, engine, allowServers = [], allowEnv, ...listeners } = options;
  const models = new Map<string, Promise<Model>>();

  function connect(solver: ModelSettings | undefined, task: Task): Promise<Model> {
    if (!solver || solver.name === "sim") return connectSolver({ solver }, [task]);
    const key = hashOf(solver);
    const model = models.get(key) ?? connectSolver({ solver }, []);
    if (!models.has(key)) {
      // A server may come back with other weights, so what it said is not trusted for long.
      setTimeout(() => models.delete(key), 60_000).unref();
      model.catch(() => models.delete(key));
    }
    models.set(key, model);
    return model;
  }

  return Worker.start({
    url: queue,
    concurrency,
    patienceSeconds,
    servers: allowedServers(allowServers),
    sandboxes: { container: containerSandbox({ allowEnv, engine }), embedded: embeddedSandbox({ allowEnv }) },
    connect,
    ...listeners,
  });
}
