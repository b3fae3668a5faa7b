import { Hooks } from "../../kernel/driver/hooks.ts";
import type { Answer } from "../../kernel/driver/journal.ts";
import { Run, type Steps } from "../../kernel/driver/run.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import { loadHarness } from "../../kernel/harness/load.ts";
import { watched } from "../../kernel/isolate/watchdog.ts";
import type { ModelTool, ToolOutcome } from "../../kernel/model/converse.ts";
import { HarnessError } from "../../kernel/support/errors.ts";
import type { ToolCall } from "../../modules/contract.ts";

const MAX_RESULT_CHARACTERS = 20_000;

/**
 * Puts the optimizer's mechanisms between a proposer and its tools. They run in the isolate, and their one power is to
 * call those same tools. After a crash, which goes to `onCrash`, the tools work as if there were no mechanisms.
 */
export async function withMechanisms<T>(
  code: Harness,
  builtIn: readonly ModelTool<T>[],
  onCrash: (reason: string) => void,
): Promise<readonly ModelTool<T>[]> {
  const task = { instruction: "", timeoutSeconds: 0 };
  const model = { protocol: "native", contextTokens: 0 } as const;
  const run = new Run({ type: "start", format: 1, seed: 0, startedAt: 0, maxSteps: 0, task, model });
  const hooks = new Hooks(await loadHarness(code), run);
  const toolNamed = (name: string): ModelTool<T> | undefined => builtIn.find(({ tool }) => tool.name === name);
  let hasCrashed = false;

  async function drive<Result>(steps: Steps<Result>): Promise<Result | undefined> {
    if (hasCrashed) return undefined;
    try {
      for (let next = watched(() => steps.next()); ; ) {
        if (run.notes.length > 0) throw new HarnessError("the optimizer may not use note");
        if (next.done) return next.value;
        const { request } = next.value;
        if (request.type !== "inspect") throw new HarnessError(`the optimizer may not use ${request.type}`);
        const answer = await inspect(request.command);
        next = watched(() => steps.next(answer));
      }
    } catch (error) {
      if (!(error instanceof HarnessError)) throw error;
      hasCrashed = true;
      onCrash(`${run.running?.mechanism} in ${run.running?.hook}: ${error.message.slice(0, 500)}`);
      return undefined;
    }
  }

  async function inspect(command: string): Promise<Answer> {
    const [name = "", ...json] = command.split(" ");
    const outcome = await toolNamed(name)?.use(json.join(" "));
    return { type: "result", result: { output: typeof outcome === "string" ? outcome : `${name} is not for hooks.` } };
  }

  async function use(name: string, json: string): Promise<ToolOutcome<T>> {
    const call: ToolCall = { id: `${++run.step}`, name, args: argumentsOf(json) };
    const refusal = (await drive(hooks.all("beforeTool", call)))?.find((answer) => answer.type === "refuse");
    if (refusal) return refusal.reason.slice(0, MAX_RESULT_CHARACTERS);
    const outcome = await (toolNamed(name)?.use(json) ?? runOwn(call));
    if (typeof outcome !== "string") return outcome;
    run.fullOutput = outcome;
    const shown = await drive(hooks.chain("afterTool", outcome, (text) => ({ call, text })));
    return shown?.slice(0, MAX_RESULT_CHARACTERS) ?? outcome;
  }

  async function runOwn(call: ToolCall): Promise<string> {
    const result = await drive(hooks.runTool(call));
    return result?.type === "output" ? result.output.slice(0, MAX_RESULT_CHARACTERS) : `${call.name} gave no result.`;
  }

  await drive(hooks.select());
  const added = (await drive(hooks.toolset()))?.tools ?? [];
  const tools = [...builtIn.map(({ tool }) => tool), ...added.filter(({ name }) => !toolNamed(name))];
  return tools.map((tool) => ({ tool, use: (json) => use(tool.name, json) }));
}

/** A built-in tool gets the text itself, and says what is wrong with it. */
function argumentsOf(json: string): ToolCall["args"] {
  try {
    return { ...JSON.parse(json) };
  } catch {
    return {};
  }
}
