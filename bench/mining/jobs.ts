import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { packagePath } from "../../kernel/support/package.ts";
import { pick, type Random, seededRandom } from "../../kernel/support/random.ts";

const ATTEMPTS = 5;
const CORPUS_BYTES = 40_000_000;
const VERBS = ["cat", "grep -rn", "python3", "make", "sed -i", "ls -la", "cat > out.txt <<'EOF'\n"];
const TROUBLES = ["", "", "", "", "", "", "", "\nValueError: bad input", "\nbash: rg: command not found"];

/**
 * Writes Terminus jobs as large as real ones: 75 steps and 230 KB a trial on average, with a long tail. Their words are
 * cut at random from the installed packages' code and documents, so that no two steps are copies.
 */
export function writeJobs(dir: string, trials: number): void {
  const corpus = readCorpus();
  const words = (random: Random, mean: number): string => {
    const start = Math.floor(random() * corpus.length);
    return corpus.toString("utf8", start, start + Math.ceil(-mean * Math.log(1 - random())));
  };
  for (let index = 0; index < trials; index++) {
    const task = `task-${Math.floor(index / ATTEMPTS)}`;
    const [plan, random] = [seededRandom(-1 - Math.floor(index / ATTEMPTS)), seededRandom(index)];
    const length = Math.ceil((10 - 65 * Math.log(1 - plan())) * (0.6 + 0.8 * random()));
    const steps = Array.from({ length }, (_, step) => {
      const planned = `${pick(VERBS, plan)} ${words(plan, 450)}\n`;
      const keystrokes =
        random() < 0.6 ? planned : random() < 0.3 ? "" : `${pick(VERBS, random)} ${words(random, 450)}\n`;
      const content = `New Terminal Output:\n${words(random, 1800)}${pick(TROUBLES, random)}\nroot@host:/app#`;
      return {
        step_id: step + 2,
        source: "agent",
        message: words(random, 350),
        tool_calls: [
          { tool_call_id: `call_${step}`, function_name: "bash_command", arguments: { keystrokes, duration: 1 } },
        ],
        observation: { results: [{ content }] },
        metrics: { prompt_tokens: 1000 * (step + 1), completion_tokens: 200 },
      };
    });
    const name = `${task}__${index}`;
    const folder = join(dir, `job-${index % ATTEMPTS}`, name);
    const agent = { name: "terminus-2", version: "2.0.0" };
    const opening = { step_id: 1, source: "user", message: words(plan, 3000) };
    const result = {
      task_name: task,
      trial_name: name,
      agent_info: { ...agent, model_info: { name: "model" } },
      verifier_result: { rewards: { reward: Number(random() < 0.4) } },
    };
    mkdirSync(join(folder, "agent"), { recursive: true });
    writeFileSync(join(folder, "result.json"), JSON.stringify(result, null, 2));
    writeFileSync(
      join(folder, "agent/trajectory.json"),
      JSON.stringify({ schema_version: "ATIF-v1.6", agent, steps: [opening, ...steps] }, null, 2),
    );
  }
}

function readCorpus(): Buffer {
  const files: Buffer[] = [];
  let bytes = 0;
  for (const path of globSync("**/*.{md,ts}", { cwd: packagePath("node_modules"), absolute: true }).sort()) {
    if (bytes > CORPUS_BYTES) break;
    const file = readFileSync(path).subarray(0, 30_000);
    files.push(file);
    bytes += file.length;
  }
  return Buffer.concat(files);
}
