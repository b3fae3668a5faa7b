import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
import type { Model, ModelRequest } from "../../kernel/model/model.ts";
import { localQueue } from "../../kernel/rollout/queue.ts";
import type { SandboxProvider } from "../../kernel/sandbox/sandbox.ts";
import { readTask } from "../../kernel/task/read.ts";
import { Budget, type Caps } from "../../measure/budget.ts";
import { Lab } from "../../measure/lab.ts";
import { simModel } from "../../sim/solver/model.ts";
import { writeStarterTasks } from "../../sim/write.ts";

const root = mkdtempSync(join(tmpdir(), "lorimer-test-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A new folder that goes when the test file ends. */
export function scratchDir() {
  return mkdtempSync(join(root, "dir-"));
}

export function starterTasks(options?: Parameters<typeof writeStarterTasks>[1]) {
  return writeStarterTasks(scratchDir(), options).map((dir) => readTask(dir));
}

interface Options {
  /** Answers for every role but the solver. */
  helper?: Model;
  sandbox?: SandboxProvider;
  caps?: Caps;
  maxSteps?: number;
  /** Give the same one twice to resume. */
  dir?: string;
}

/** A real lab on the embedded sandbox. */
export function testLab(
  solver: Model,
  { helper, caps, maxSteps = 60, dir = scratchDir(), sandbox = embeddedSandbox() }: Options = {},
) {
  const budget = new Budget(join(dir, "spend.jsonl"), caps);
  const rig = { model: budget.meter(solver, "solver"), sandboxFor: () => sandbox, trialsDir: join(dir, "trials") };
  const scoring = { key: "reward", threshold: 1 };
  const repliesDir = join(dir, "replies");
  return new Lab({
    rig,
    queue: localQueue(rig, 4),
    budget,
    scoring,
    maxSteps,
    repliesDir,
    connect: async () => helper,
  });
}

type Scripted = string | { name: string; args: unknown };

/** A solver whose replies are a function of the request. A string is a bare reply; an object is a native call. */
export function scriptedModel(
  reply: (request: ModelRequest, turn: number) => Scripted,
  info: Partial<Model["info"]> = {},
) {
  const requests: ModelRequest[] = [];
  const model: Model = {
    info: { ...simModel([]).info, name: "scripted", contextTokens: 100_000, ranges: undefined, ...info },
    async complete(request) {
      requests.push(request);
      const turn = request.messages.filter(({ role }) => role === "assistant").length;
      const said = reply(request, turn);
      const calls =
        typeof said === "string" ? [] : [{ id: `c${turn}`, name: said.name, json: JSON.stringify(said.args) }];
      const inputTokens = Math.ceil(JSON.stringify(request.messages).length / 4);
      return {
        type: "reply",
        reply: { role: "assistant", text: typeof said === "string" ? said : "", calls },
        usage: { inputTokens, cachedTokens: 0, outputTokens: 10, usd: 0 },
        seconds: 1,
      };
    },
  };
  return { ...model, requests };
}

/** A solver that runs these commands in turn and then claims to be done. */
export function commandsModel(...commands: string[]) {
  return scriptedModel((_, turn) =>
    turn < commands.length ? { name: "bash", args: { command: commands[turn] } } : { name: "task_complete", args: {} },
  );
}
