import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { findManifest, MANIFEST_FILE } from "../../corpus/manifest.ts";
import { readBenchmark } from "../../corpus/screen/entries.ts";
import { screenTasks } from "../../corpus/screen/screen.ts";
import { wordReader } from "../../corpus/screen/words.ts";
import { loadSplits } from "../../corpus/split/load.ts";
import { splitTasks } from "../../corpus/split/split.ts";
import { emptyFiles, shortcuts } from "../../corpus/validate/shortcuts.ts";
import { findTasks } from "../../kernel/task/read.ts";
import { folderOf } from "../kernel/task/fixture.ts";
import { soup } from "../support/fuzz.ts";
import { fuzzing, longTextOf, mutantOf, orRefused } from "../support/hostile.ts";
import { corpusOf, plainTasks } from "./fixture.ts";

const PIECES = [
  ...["a", "aB", "1", "1.", " ", "\n", ". ", "/", "a/", "-", "_", "__", "-1", "字", "é", ";", "&&", "'"],
  ...["github.com/", "git clone ", "<<a", "<<a\n", "echo ", "or ", "otherwise ", "answer ", "a.txt"],
];
const screen = (tasks: Parameters<typeof screenTasks>[0]) => screenTasks(tasks, tasks, { sentenceModel: false });
const entry = (text: string) => ({ id: text, instruction: text, metadata: { repo: text, source: text } });

it("refuses a benchmark's line by its number, or finds its copy", async () => {
  const path = join(folderOf({}), "list.jsonl");
  const line = { instance_id: "a__b-1", problem_statement: "It fails.", repo: "a/b", source: "s", family: "f" };
  const property = fc.asyncProperty(fc.oneof(mutantOf(line), soup(...PIECES)), async (text) => {
    writeFileSync(path, text);
    const entries = await readBenchmark(path).catch((error) =>
      orRefused(() => {
        throw error;
      }, /list\.jsonl(:\d+)?: /),
    );
    if (entries) expect((await screen(entries)).flagged).toHaveLength(entries.length);
  });
  await fc.assert(property, fuzzing(100));
});

it("refuses a manifest, or loads each task once", async () => {
  const dir = corpusOf(plainTasks(4));
  const manifest = splitTasks(findTasks(dir).tasks, { baseDir: dir });
  const property = fc.asyncProperty(mutantOf(manifest), async (text) => {
    writeFileSync(join(dir, MANIFEST_FILE), text);
    const splits = orRefused(() => loadSplits(findManifest(dir), dir));
    const hashes = Object.values(splits ?? {}).flatMap((tasks) => tasks.map(({ hash }) => hash));
    expect(new Set(hashes).size).toBe(hashes.length);
  });
  const twice = JSON.stringify({ ...manifest, tasks: [...manifest.tasks, manifest.tasks[0]] });
  await fc.assert(property, { ...fuzzing(60), examples: [[twice]] });
});

it("screens and probes a long hostile instruction like any other", async () => {
  const read = wordReader({ id: "", dimensions: 1, tokenize: () => [], read: async () => [] });
  const file = { path: "/a", isNew: true, isEmpty: false, text: "1", twins: [], sightings: [], isInLaterCommit: false };
  const survey = { written: [file], results: [file], absent: [], solutionCopies: [], hasService: false };
  const property = fc.asyncProperty(longTextOf(PIECES), async (text) => {
    expect((await screen([entry(text)])).flagged).toHaveLength(1);
    expect(await read([text])).toEqual([[]]);
    const texts = { instruction: `${text} 1 1`, solution: text, tests: text };
    return [...shortcuts(survey, texts), ...emptyFiles(texts, "trivial")].every(({ reason }) => reason.length < 200);
  });
  await fc.assert(property, { ...fuzzing(3), examples: [["_".repeat(400_000)], ["ab".repeat(200_000)]] });
});

it("refuses what is past a limit", async () => {
  const path = join(folderOf({ "list.jsonl": "" }), "list.jsonl");
  truncateSync(path, 2 ** 33);
  await expect(readBenchmark(path)).rejects.toThrow("over the limit of 500 MB");
  await expect(screen([{ ...entry("a".repeat(500_001)), id: "long" }])).rejects.toThrow(/long .* 500,000 characters/);
  await expect(screen(Array(50_001).fill(entry("a")))).rejects.toThrow("50,000 tasks");
  await expect(screen(Array(101).fill(entry("a".repeat(500_000))))).rejects.toThrow("50,000,000 characters");
});
