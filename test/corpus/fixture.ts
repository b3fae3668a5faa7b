import { readBenchmark } from "../../corpus/screen/entries.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { folderOf } from "../kernel/task/fixture.ts";

export const BENCHMARK_FILE = packagePath("test/fixtures/screen/benchmark.jsonl");
export const [BENCHMARK, REWORDED, SAME_TOPIC] = await Promise.all(
  ["benchmark", "reworded", "same-topic"].map((name) =>
    readBenchmark(packagePath(`test/fixtures/screen/${name}.jsonl`)),
  ),
);

/** A folder of tasks. Each is an instruction, or its files. */
export function corpusOf(tasks: Record<string, string | Record<string, string | undefined>>) {
  const files = Object.entries(tasks).flatMap(([name, task]) =>
    Object.entries({
      "task.toml": "",
      "instruction.md": `Do ${name}.`,
      "environment/Dockerfile": "FROM debian\n",
      "tests/test.sh": `echo ${name}\n`,
      ...(typeof task === "string" ? { "instruction.md": task } : task),
    }).map(([path, text]) => [`${name}/${path}`, text]),
  );
  return folderOf(Object.fromEntries(files));
}

/** Tasks that have nothing to do with each other, named plain-0 and so on. */
export function plainTasks(count: number) {
  return Object.fromEntries(
    SAME_TOPIC.slice(0, count).map(({ instruction }, index) => [`plain-${index}`, instruction]),
  );
}
