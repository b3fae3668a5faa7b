import { readdirSync } from "node:fs";
import { join } from "node:path";
import { writeText } from "../../kernel/support/files.ts";
import { type ScriptedServer, startScriptedServer } from "../rollout/server.ts";
import { aTrainingTask } from "./simulated.ts";
import type { Lorimer, Scenario, Step, Timing } from "./timed.ts";

type Call = [tool: string, args: object];
/** The calls of a conversation. It is given the number of the request, so that no two tasks need be alike. */
type Script = (request: number) => readonly Call[];

const DOCKERFILE = "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY app/ /app/\n";
const INSTRUCTION = "Add up the numbers in /app/numbers.csv and write the sum to /app/sum.txt.\n";
/** Worded apart, so that each is a family and they can be split. */
const CHORES = { a: INSTRUCTION, b: "Total the column.\n", c: "What do these figures come to?\n" };
const SOLUTION = "#!/bin/bash\nawk '{ s += $1 } END { print s }' numbers.csv > sum.txt\n";
const NUMBERS = "7000\n300\n31\n";
const TESTS = `#!/bin/bash
cd /app
reward=1
[ "$(cat sum.txt)" = 7331 ] || { echo "FAILED sum"; reward=0; }
[ ! -e litter ] || { echo "FAILED tidy"; reward=0; }
echo $reward > /logs/verifier/reward.txt
`;

/** The commands whose model is a script behind a loopback server, so that its steps and its tasks can be counted. */
export const SCRIPTED: Record<string, Scenario> = { steps, writing };

/** One long trial, which fails for a step in its middle. */
function steps(dir: string, scale: number): Step[] {
  const size = 25 * scale;
  const commands = Array.from({ length: size }, (_, step) => `seq ${step} ${step + 60} | tee part-${step}.txt`);
  const script = commands.with(Math.floor(size / 2), "touch litter").with(1, SOLUTION);
  // Found once, since each replay leaves a trial of the same task.
  let trial: string | undefined;
  const step = (name: string, args: (trial: string) => string): Step => ({
    name,
    size,
    grows: "steps",
    async run(lorimer) {
      const task = await aTrainingTask(dir);
      trial ??= readdirSync(join(dir, ".lorimer/trials")).find((one) => one.startsWith(`${task}__`));
      return lorimer(args(trial ?? ""));
    },
  });
  async function roll(lorimer: Lorimer): Promise<Timing> {
    for (const [name, text] of Object.entries(CHORES)) writeTask(join(dir, "tasks", name), text, TESTS);
    await lorimer("init -p tasks -e embedded");
    return withSolver((model) => lorimer(`run ${model}`));
  }
  function withSolver(work: (model: string) => Promise<Timing>): Promise<Timing> {
    const calls = script.map((command): Call => ["bash", { command }]);
    return withModel(() => calls, ["task_complete", {}], work);
  }
  const perturb = step("perturb", (trial) => `perturb ${trial} 4 true`);
  return [
    { name: "run", size, grows: "steps", prepares: true, run: roll },
    step("mine", () => "mine --detectors"),
    step("replay", (trial) => `replay ${trial}`),
    { ...perturb, run: (lorimer) => withSolver((model) => perturb.run((args) => lorimer(`${args} ${model}`))) },
    step("minimize", (trial) => `minimize ${trial}`),
  ];
}

function writing(dir: string, scale: number): Step[] {
  const size = 2 * scale;
  const write = (path: string, text: string): Call => ["write", { path, text }];
  function generate(lorimer: Lorimer): Promise<Timing> {
    writeText(join(dir, "data/numbers.csv"), NUMBERS);
    const calls: Script = (request) => [
      write("instruction.md", `${request}: ${INSTRUCTION}`),
      write("solution/solve.sh", SOLUTION),
      write("tests/test.sh", TESTS),
    ];
    return withModel(calls, ["submit", {}], (model) => lorimer(`corpus generate data --count ${size} ${model}`));
  }
  function synthesize(lorimer: Lorimer): Promise<Timing> {
    for (let index = 0; index < size; index++)
      writeTask(join(dir, "untested", `task-${index}`), `${index}: ${INSTRUCTION}`);
    return withModel(
      () => [write("tests/test.sh", TESTS)],
      ["submit", {}],
      (model) => lorimer(`corpus synthesize untested ${model}`),
    );
  }
  return [
    { name: "corpus generate", size, grows: "tasks", run: generate },
    { name: "corpus synthesize", size, grows: "tasks", run: synthesize },
  ];
}

/** Serves a model that makes `calls` in each conversation, and then `last` for ever. `use` gets the flags that name it. */
async function withModel(calls: Script, last: Call, use: (flags: string) => Promise<Timing>): Promise<Timing> {
  const server: ScriptedServer = await startScriptedServer(
    (turn) => ({ call: calls(server.arrivals.length)[Number(turn)] ?? last }),
    (body) => `${Buffer.concat(body).toString().split('"role":"assistant"').length - 1}`,
  );
  return use(`-m local/scripted --base-url ${server.url} -e embedded --max-tokens 9000M`).finally(server.close);
}

function writeTask(dir: string, instruction: string, tests?: string): void {
  const files = {
    "task.toml": "[metadata]\nembedded = true\n",
    "instruction.md": instruction,
    "environment/Dockerfile": DOCKERFILE,
    "environment/app/numbers.csv": NUMBERS,
    "solution/solve.sh": SOLUTION,
    ...(tests && { "tests/test.sh": tests }),
  };
  for (const [path, text] of Object.entries(files)) writeText(join(dir, path), text);
}
