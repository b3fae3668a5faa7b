import { changeFor } from "../../../evolve/catalog/edits.ts";
import { ENTRIES } from "../../../evolve/catalog/entries.ts";
import { applyEdits, baselineHarness } from "../../../kernel/harness/harness.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { scriptedModel, starterTasks, testLab } from "../../support/lab.ts";

type Reply = ReturnType<Parameters<typeof scriptedModel>[0]>;

const [plain] = starterTasks({ perFamily: 1, families: ["count-level"] });

export const DONE = { name: "task_complete", args: {} };

export function bash(command: string) {
  return { name: "bash", args: { command } };
}

/** The baseline with these catalog mechanisms. */
export function harnessWith(...paths: string[]) {
  return ENTRIES.filter(({ path, type }) => paths.includes(path) && type !== "scale").reduce(
    (harness, entry) => applyEdits(harness, changeFor(entry, harness)?.edit ?? {}),
    baselineHarness(),
  );
}

interface Options {
  task?: Task;
  protocol?: "text";
  harness?: ReturnType<typeof harnessWith>;
}

/** Rolls out the baseline plus one mechanism, with a model that gives these replies and then claims to be done. */
export async function play(path: string, replies: Reply[], { task, protocol, harness }: Options = {}) {
  const queue = [...replies];
  const done = protocol ? "```task_complete\n```" : DONE;
  const model = scriptedModel(() => queue.shift() ?? done, { protocol: protocol ?? "native" });
  const trial = await testLab(model).trial(harness ?? harnessWith(path), task ?? (plain as Task), "1");
  const messages = model.requests.at(-1)?.messages ?? [];
  const texts = (role: string) => messages.filter((message) => message.role === role).map(({ text }) => text);
  return { trial, requests: model.requests, system: texts("system")[0], said: texts("user"), shown: texts("tool") };
}
