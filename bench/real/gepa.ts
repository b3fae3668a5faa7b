import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { wordsView } from "../../evolve/propose/views.ts";
import { applyEdits, baselineHarness, type Harness } from "../../kernel/harness/harness.ts";
import { allFinished } from "../../kernel/support/collections.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { writeText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { seededRandom, shuffled } from "../../kernel/support/random.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Lab } from "../../measure/lab.ts";
import { gradingOf } from "../../mining/grading/grading.ts";
import { ownTrace } from "../../mining/store/store.ts";
import prompt from "../../modules/context/prompt.ts";
import type { Tool } from "../../modules/contract.ts";
import taskComplete from "../../modules/tools/task-complete.ts";
import terminal from "../../modules/tools/terminal.ts";
import type { Overrides } from "../../workspace/config.ts";
import { withTasks } from "../../workspace/listeners.ts";
import { GRADING_CHARACTERS } from "../../workspace/mine.ts";
import { storedSplits } from "../../workspace/tasks.ts";
import { ensureWorkspace, openWorkspace } from "../../workspace/workspace.ts";
import { install, variablesOf } from "../rollout/python.ts";

type Texts = Record<string, string>;

const SYSTEM = "the system prompt";
const keyOf = (tool: string): string => `the description of the tool ${tool}`;

/** GEPA's FAQ: minibatches of 2 to 5, and a validation set small enough for 15 candidates to be measured on it. */
const MINIBATCH = 5;
const CANDIDATES = 15;

const texts = z.record(z.string(), z.string());
const questionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("settings") }),
  z.object({ type: z.literal("evaluate"), texts, tasks: z.array(z.string()) }),
  z.object({ type: z.literal("reflect"), prompt: z.string() }),
  z.object({ type: z.literal("result"), texts, validation: z.array(z.number()) }),
]);

/**
 * GEPA's own search over the baseline's prompt and tool descriptions, on the unsealed tasks of `DIR/lorimer`, with the
 * same solver and proposer. It has a workspace of its own, `DIR/gepa`, and leaves its best harness there in `best/`.
 */
export async function runGepa(dir: string, settings: Overrides, rollouts: number): Promise<unknown> {
  await install("gepa");
  const splits = storedSplits(await openWorkspace(join(dir, "lorimer")));
  if (!splits) throw new InputError("Run the stage init first.");
  const tasks = [...splits.train, ...splits.validation];
  const size = Math.floor((rollouts - CANDIDATES * MINIBATCH) / (CANDIDATES + 1));
  const valset = shuffled(splits.validation, seededRandom(0)).slice(0, size);
  const options = {
    seed_candidate: baselineTexts(),
    trainset: tasks.filter((task) => !valset.includes(task)).map(({ name }) => name),
    valset: valset.map(({ name }) => name),
    max_metric_calls: rollouts,
    reflection_minibatch_size: MINIBATCH,
    module_selector: "all",
    use_merge: true,
    cache_evaluation: true,
    run_dir: join(dir, "gepa/search"),
  };
  // GEPA stops itself, and may finish the validation that it has begun.
  const workspace = await ensureWorkspace(join(dir, "gepa"), { ...settings, budget: { max_rollouts: 2 * rollouts } });
  return withTasks(workspace, tasks, {}, async ({ lab }) => {
    const script = packagePath("bench/real/gepa_search.py");
    const search = execa("python", [script], { env: variablesOf("gepa"), stderr: "inherit", buffer: false });
    const reply = (answer: unknown): unknown => search.stdin.write(`${JSON.stringify(answer)}\n`);
    try {
      for await (const line of search) {
        const question = questionSchema.parse(JSON.parse(line));
        if (question.type === "settings") reply(options);
        else if (question.type === "reflect") reply(await reflect(lab, question.prompt));
        else if (question.type === "evaluate") {
          const batch = question.tasks.flatMap((name) => tasks.filter((task) => task.name === name));
          const harness = harnessWith(question.texts);
          reply(await allFinished(batch.map((task) => rollOut(lab, harness, task))));
        } else {
          for (const [path, text] of Object.entries(harnessWith(question.texts).files))
            writeText(join(dir, "gepa/best", path), text);
          return { ...question, spent: lab.budget.spent };
        }
      }
      throw new StoppedError("GEPA ended without a result.");
    } finally {
      search.kill();
      await search.catch(() => undefined);
    }
  });
}

export function baselineTexts(): Texts {
  const call = <T>(hook: unknown, input: T): T => (hook as (input: T) => T)(input);
  const { system } = call(prompt.hooks?.taskStart, { system: "", user: "" });
  const tools = [terminal, taskComplete].flatMap(({ hooks }) => call(hooks?.toolList, { tools: [] as Tool[] }).tools);
  return { [SYSTEM]: system, ...Object.fromEntries(tools.map(({ name, description }) => [keyOf(name), description])) };
}

/** The baseline, with other words. */
export function harnessWith(texts: Texts): Harness {
  const file = (module: string, order: number, hook: string): string => `import { mechanism } from "../contract.ts";

const texts: Record<string, string> = ${JSON.stringify(texts, null, 2)};

export default mechanism("${module}", {
  id: "reworded-${module}",
  purpose: "Uses the words that GEPA wrote.",
  order: ${order},
  hooks: { ${hook} },
});
`;
  const described = `tools.map((tool) => ({ ...tool, description: texts[\`${keyOf("")}\${tool.name}\`] ?? "" }))`;
  return applyEdits(baselineHarness(), {
    "context/reworded-context.ts": file(
      "context",
      -99,
      `taskStart: ({ user }) => ({ system: texts["${SYSTEM}"] ?? "", user })`,
    ),
    "tools/reworded-tools.ts": file("tools", 50, `toolList: ({ tools, guide }) => ({ guide, tools: ${described} })`),
  });
}

/** GEPA reads the whole trace and the tests' output, both as Lorimer's proposer does. */
async function rollOut(lab: Lab, harness: Harness, task: Task): Promise<unknown> {
  const trial = await lab.trial(harness, task, "1");
  const steps = ownTrace(lab.dirOf(trial));
  const record = {
    Inputs: task.instruction,
    "Generated Outputs": steps.map((step) => `${step.source}: ${wordsView(step)}`).join("\n\n"),
    Feedback: gradingOf(task, trial, lab.dirOf(trial), GRADING_CHARACTERS),
  };
  return { score: Number(trial.outcome === "passed"), record };
}

async function reflect(lab: Lab, text: string): Promise<string> {
  const model = await lab.model("proposer");
  const result = await model?.complete({ messages: [{ role: "user", text }], tools: [], seed: 0 });
  if (result?.type !== "reply") throw new StoppedError("The proposer gave GEPA no reply.");
  return result.reply.text;
}
