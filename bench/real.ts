import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../kernel/support/errors.ts";
import { port, positiveInteger } from "../kernel/support/values.ts";
import { type Experiment, runStages, STAGES } from "./real/experiment.ts";
import { describeFindings, findingsOf } from "./real/findings.ts";
import { readHumanEval, readMbpp } from "./real/problems.ts";
import { writeTasks } from "./real/tasks.ts";

const OPTIONS = {
  mbpp: { type: "string" },
  humaneval: { type: "string" },
  convert: { type: "string" },
  weights: { type: "string" },
  "transfer-weights": { type: "string" },
  release: { type: "string" },
  proposer: { type: "string" },
  "proposer-base-url": { type: "string" },
  dir: { type: "string", default: "real-model" },
  port: { type: "string", default: "8088" },
  rollouts: { type: "string", default: "600" },
  stages: { type: "string", default: Object.keys(STAGES).join() },
  json: { type: "boolean" },
} as const;

/** Improves a small open model's harness, beside GEPA. Run it again to resume, or to see the figures. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const { mbpp, humaneval, weights, proposer, convert } = values;
  const [training, benchmark] = [mbpp ? readMbpp(mbpp) : [], humaneval ? readHumanEval(humaneval) : []];
  if (convert && (mbpp || humaneval)) return writeTasks(convert, [...training, ...benchmark]);
  if (!mbpp || !humaneval || !weights || !proposer)
    throw new InputError("Give --mbpp FILE, --humaneval FILE, --weights FILE.gguf and --proposer MODEL.");
  const stages = values.stages.split(",");
  const unknown = stages.find((stage) => !Object.hasOwn(STAGES, stage));
  if (unknown !== undefined)
    throw new InputError(`No stage is named "${unknown}". There are: ${OPTIONS.stages.default}.`);

  const experiment: Experiment = {
    dir: resolve(values.dir),
    weights,
    transferWeights: values["transfer-weights"],
    port: port(values.port),
    proposer: { name: proposer, base_url: values["proposer-base-url"] },
    rollouts: positiveInteger(values.rollouts),
    release: values.release && resolve(values.release),
  };
  writeTasks(join(experiment.dir, "mbpp"), training);
  writeTasks(join(experiment.dir, "humaneval"), benchmark);
  await runStages(experiment, stages);
  const findings = findingsOf(experiment.dir);
  console.log(values.json ? JSON.stringify(findings) : describeFindings(findings).join("\n"));
}
