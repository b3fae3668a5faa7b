import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Entry, readBenchmark } from "../../../corpus/screen/entries.ts";
import { screenTasks } from "../../../corpus/screen/screen.ts";
import { packagePath } from "../../../kernel/support/package.ts";
import { describeWithModel } from "../../adapters/embedding/model.ts";
import { folderOf } from "../../kernel/task/fixture.ts";
import { DAMAGE } from "../../support/hostile.ts";
import { BENCHMARK, corpusOf, REWORDED, SAME_TOPIC } from "../fixture.ts";

const cacheDir = folderOf({});
const SHARED = packagePath("../shared/data/benchmarks");
const TEMPLATE =
  "You are a careful engineer working in a sandbox with no network access at all. Read the request below and make the " +
  "smallest change that satisfies it. Do not edit the tests, and do not leave temporary files behind when you finish. " +
  "Explain nothing, because only the final state of the machine will be graded by our checker.\n";

const entry = (id: string, instruction: string, metadata = {}): Entry => ({ id, instruction, metadata });
const templated = (entries: Entry[]) => entries.map((one) => entry(one.id, TEMPLATE + one.instruction));
const screen = (tasks: Entry[], benchmark = BENCHMARK) => screenTasks(tasks, benchmark, { cacheDir });

async function signs(tasks: Entry[], benchmark = BENCHMARK) {
  const { flagged, doubtful } = await screenTasks(tasks, benchmark, { sentenceModel: false });
  const describeAll = (overlaps: typeof flagged) =>
    overlaps.map(({ task, match, evidence }) => `${task.id} ${match.id} ${evidence.map(({ kind }) => kind)}`).sort();
  return { flagged: describeAll(flagged), doubtful: describeAll(doubtful) };
}

describe("words", () => {
  it("finds a copy in any case and spacing, and one at the end of a long text", async () => {
    const [{ instruction }] = BENCHMARK;
    const padding = SAME_TOPIC.map((one) => one.instruction).join("\n");
    const tasks = [
      entry("loud", instruction.toUpperCase().replaceAll(" ", "\n ")),
      entry("long", padding + instruction),
    ];
    expect((await signs(tasks)).flagged).toEqual([
      "long greenhouse-gaps lexical",
      "loud greenhouse-gaps exact,lexical",
    ]);
  });

  it("is not hidden by many variants of one benchmark task", async () => {
    const variants = [1, 2, 3, 4, 5, 6].map((n) => entry(`v${n}`, `${BENCHMARK[1].instruction} Variant ${n}.`));
    expect((await signs(variants)).flagged).toHaveLength(6);
  });

  it("sees through a template that the benchmark's tasks share", async () => {
    const tasks = templated([SAME_TOPIC[0], { ...BENCHMARK[1], id: "copy" }]);
    expect((await signs(tasks, templated(BENCHMARK))).flagged).toEqual(["copy subtitle-drift exact,lexical"]);
  });
});

describe("sources", () => {
  it("matches a repository however it is written, and doubts another owner's", async () => {
    const tasks = corpusOf({
      url: { "task.toml": '[metadata]\nsource_repository = "git@github.com:Acme/Widgets.git"' },
      local: { "task.toml": '[metadata]\nsource_repository = "/home/me/widgets/"' },
      cloned: {
        "environment/Dockerfile": "FROM debian\nRUN git clone --depth 1 \\\n https://github.com/acme/widgets /app\n",
      },
      fork: { "task.toml": '[metadata]\nrepo = "other/widgets"' },
      unrelated: { "task.toml": '[metadata]\nrepo = "acme/gadgets"' },
    });
    expect(await signs(await readBenchmark(tasks), [entry("acme__widgets-12", "It crashes.")])).toEqual({
      flagged: ["cloned", "local", "url"].map((name) => `${name} acme__widgets-12 repository`),
      doubtful: ["fork acme__widgets-12 repository"],
    });
  });

  it("matches a file under another name, but not scaffolding", async () => {
    const data = "id,value\n1,2\n".repeat(20);
    const stock = {
      "environment/Dockerfile": `FROM debian\n# ${data}`,
      "tests/test.sh": `# ${data}`,
      "tests/a.py": "",
    };
    const benchmark = corpusOf({ theirs: { ...stock, "environment/a.csv": data } });
    const tasks = corpusOf({
      renamed: { "environment/in/b.csv": data },
      sameSize: { ...stock, "environment/a.csv": data.replace("2", "3") },
    });
    expect((await signs(await readBenchmark(tasks), await readBenchmark(benchmark))).flagged).toEqual([
      "renamed theirs files",
    ]);
  });
});

describeWithModel("meaning", () => {
  it("flags nearly all rewordings beside their source, and not other tasks on the same topics", async () => {
    const { flagged } = await screen([...REWORDED, ...SAME_TOPIC]);
    expect(flagged.length).toBeGreaterThanOrEqual(REWORDED.length - 1);
    expect(flagged.filter(({ task, match }) => !REWORDED.includes(task) || task.metadata.source !== match.id)).toEqual(
      [],
    );
  });

  it("finds a rewording deep in a long instruction, on either side", async () => {
    const others = SAME_TOPIC.slice(4).map(({ instruction }) => instruction);
    const long = entry("long", [...others.slice(0, 9), REWORDED[1].instruction, ...others.slice(9)].join("\n"));
    expect((await screen([long], BENCHMARK.slice(0, 4))).flagged).toMatchObject([{ match: { id: "subtitle-drift" } }]);
    expect((await screen(BENCHMARK.slice(0, 4), [long])).flagged).toMatchObject([{ task: { id: "subtitle-drift" } }]);
  });

  it("does not take a shared template for a shared task", async () => {
    const { flagged, duplicates } = await screen(
      templated([REWORDED[1], ...SAME_TOPIC.slice(2, 8)]),
      templated(BENCHMARK),
    );
    expect(flagged.map(({ task }) => task.id)).toEqual([REWORDED[1].id]);
    expect(duplicates).toEqual([]);
  });

  it("groups a task with its rewording within the corpus", async () => {
    const { duplicates } = await screen(
      [BENCHMARK[1], SAME_TOPIC[1], REWORDED[1], entry("bare", "?"), entry("dots", "…")],
      [],
    );
    expect(duplicates).toEqual([[BENCHMARK[1].id, REWORDED[1].id]]);
  });

  it("finds the same near-duplicates as tasks come, go and move, whatever was screened before", async () => {
    const options = { cacheDir: folderOf({}) };
    const groupsIn = async (...tasks: Entry[]) => (await screenTasks(tasks, [], options)).duplicates;
    const [source, reworded, other] = [BENCHMARK[1], REWORDED[1], SAME_TOPIC[1]];
    expect(await groupsIn(source, other)).toEqual([]);
    expect(await groupsIn(reworded, other, source)).toEqual([[reworded.id, source.id]]);
    expect(await groupsIn(other, source, reworded)).toEqual([[source.id, reworded.id]]);
    expect(await groupsIn(other, reworded)).toEqual([]);
    expect(await groupsIn(source, reworded)).toEqual([[source.id, reworded.id]]);
  });

  it("scores a paragraph among others as highly as it does alone", async () => {
    const lines = SAME_TOPIC.slice(8).map(({ instruction }) => instruction);
    for (const [index, { instruction }] of REWORDED.slice(0, 4).entries()) {
      const own = instruction.replace(/\s+/g, " ");
      const tasks = [entry("alone", own), entry("among", lines.toSpliced(4, 0, own).join("\n"))];
      const { flagged, doubtful } = await screen(tasks, [BENCHMARK[index]]);
      const { alone, among } = Object.fromEntries([...flagged, ...doubtful].map(({ task, score }) => [task.id, score]));
      expect(among).toBeGreaterThan(alone - 0.005);
    }
  });

  it("gives the same result from its cache, even a damaged one", async () => {
    const options = { cacheDir: folderOf({}) };
    const again = () => screenTasks(REWORDED.slice(0, 2), BENCHMARK.slice(0, 2), options);
    const first = await again();
    expect(await again()).toEqual(first);
    for (const damage of [DAMAGE.emptied, DAMAGE.flipped]) {
      for (const file of readdirSync(options.cacheDir)) damage(join(options.cacheDir, file));
      expect(await again()).toEqual(first);
    }
  });

  it("finds every task that the two Terminal-Bench lists share", async ({ skip }) => {
    skip(!existsSync(SHARED), "the benchmark lists are absent");
    const [second, core] = await Promise.all(
      readdirSync(SHARED)
        .sort()
        .map((file) => readBenchmark(join(SHARED, file))),
    );
    const shared = second.filter(({ id }) => core.some((other) => other.id === id));
    const { flagged } = await screen(shared, core);
    expect(flagged.filter(({ task, match }) => task.id === match.id)).toHaveLength(27);
  });
});
