import { join } from "node:path";
import { parseArgs } from "node:util";
import { execaNode } from "execa";
import { InputError } from "../kernel/support/errors.ts";
import { packagePath } from "../kernel/support/package.ts";
import { port, positiveInteger } from "../kernel/support/values.ts";
import { readBranches } from "../release/integrate/branches.ts";
import type { Overrides } from "../workspace/config.ts";
import { ensureWorkspace, type Workspace } from "../workspace/workspace.ts";
import { describeFindings, findingsOf } from "./real/findings.ts";
import { evenSample, readHumanEval, readMbpp } from "./real/problems.ts";
import { SLOTS, withServer } from "./real/server.ts";
import { writeTasks } from "./real/tasks.ts";

const OPTIONS = {
  mbpp: { type: "string" },
  humaneval: { type: "string" },
  convert: { type: "string" },
  weights: { type: "string" },
  dir: { type: "string", default: "real-model" },
  port: { type: "string", default: "8088" },
  proposer: { type: "string", default: "catalog" },
  "proposer-base-url": { type: "string" },
  // A quarter are sealed. The 54 rollouts that `evolve` leaves of 240 cover three attempts at 9 tasks.
  tasks: { type: "string", default: "36" },
  rollouts: { type: "string", default: "240" },
  json: { type: "boolean" },
} as const;

/** Evolves, merges and evaluates with a small open model as the solver. Run it again to resume, or to see the figures. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const { mbpp, humaneval, weights, dir, proposer } = values;
  const problems = [...(mbpp ? readMbpp(mbpp) : []), ...(humaneval ? readHumanEval(humaneval) : [])];
  if (problems.length === 0) throw new InputError("Give --mbpp FILE, --humaneval FILE, or both.");
  if (values.convert) return writeTasks(values.convert, problems);
  if (!weights) throw new InputError("Give --weights FILE.gguf, or --convert DIR to write the tasks alone.");

  const sample = evenSample(problems, positiveInteger(values.tasks));
  const workspace = await withServer(weights, port(values.port), async (url) => {
    const settings: Overrides = {
      // A fork has two arms.
      concurrency: SLOTS / 2,
      max_steps: 8,
      solver: { name: "llamacpp/small", base_url: url, max_output_tokens: 768, temperature: 0.3 },
      budget: { max_rollouts: positiveInteger(values.rollouts) },
      ...(proposer === "catalog"
        ? { evolve: { catalog: true } }
        : { proposer: { name: proposer, base_url: values["proposer-base-url"] }, evolve: { catalog: "too" } }),
    };
    const workspace = await ensureWorkspace(dir, settings);
    writeTasks(join(dir, "tasks"), sample);
    process.exitCode = await runStages(workspace);
    return workspace;
  });
  const findings = findingsOf(workspace);
  console.log(values.json ? JSON.stringify(findings) : describeFindings(findings).join("\n"));
}

/** Gives the exit status of the first stage that does not finish. To find nothing worth releasing is to finish. */
async function runStages(workspace: Workspace): Promise<number> {
  const { dir, repository } = workspace;
  async function lorimer(...words: string[]): Promise<number> {
    const options = { stdout: 2, stderr: "inherit", reject: false } as const;
    return (await execaNode(packagePath("dist/cli/main.js"), ["-C", dir, ...words], options)).exitCode ?? 3;
  }
  const stopped = (await lorimer("init", "-p", join(dir, "tasks"))) || (await lorimer("evolve", "--all"));
  if (stopped) return stopped;
  const merged = await lorimer("merge");
  if (merged === 0) return lorimer("eval");
  if (merged !== 1 && (await readBranches(repository)).heads.size > 0) return merged;
  // The base beside itself gives its pass rate on the sealed tasks, and shows what chance alone does.
  return lorimer("eval", "base");
}
