import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Embedder } from "../../adapters/embedding/embedder.ts";
import { hashingEmbedder } from "../../adapters/embedding/hashing.ts";
import { StoppedError } from "../../kernel/support/errors.ts";
import { searchOf } from "../../mining/lookup/lookup.ts";
import type { Store } from "../../mining/store/store.ts";
import { CLEAN, RUT, run, storeWith } from "./fixtures.ts";

const TRIALS = [
  { task: "a", reward: 1, steps: CLEAN },
  {
    task: "b",
    reward: 0,
    steps: [run("cat big.log", `${"fine\n".repeat(600)}quota overdrawn\n${"fine\n".repeat(600)}`)],
  },
  { task: "c'; --", reward: 0, steps: RUT },
];

function counting(dimensions = 64): Embedder & { texts: string[] } {
  const [inner, texts] = [hashingEmbedder(dimensions), [] as string[]];
  return {
    ...inner,
    texts,
    embed(more) {
      texts.push(...more);
      return inner.embed(more);
    },
  };
}

async function find(store: Store, text: string, embedder: Embedder = counting(), trials = store.list()) {
  const hits = await searchOf(store, { grain: "steps", trials, embedder })(text, { limit: 50 });
  return hits.map(({ trial, step }) => `${trial}:${step}`);
}

test("words in the middle of a long output are found, and a query is only ever text", async () => {
  const store = await storeWith(TRIALS);
  const search = searchOf(store, { grain: "steps", trials: store.list(), embedder: counting() });
  expect(await search("quota overdrawn", { limit: 1 })).toMatchObject([
    { trial: "b__1", step: 2, snippet: "quota overdrawn" },
  ]);
  expect(await search("python3 main.py", { limit: 1, by: "vector" })).toMatchObject([
    { snippet: expect.stringContaining("python3") },
  ]);
  for (const text of ['"quota overdrawn"', "' OR quota --", "quota AND (", "???"]) await search(text, { limit: 1 });
});

test("trials that are not allowed are neither embedded nor found, even once indexed", async () => {
  const [store, embedder] = [await storeWith(TRIALS), counting()];
  const others = store.list().filter(({ task }) => task !== "b");
  await find(store, "quota", embedder, others);
  expect(embedder.texts.join()).not.toContain("big.log");
  expect((await find(store, "quota"))[0]).toBe("b__1:2");
  expect(await find(store, "quota", counting(), others)).not.toContain("b__1:2");
});

test("the index is kept, and rebuilt when missing or of another embedder", async () => {
  const store = await storeWith(TRIALS);
  const dir = join(store.dir, "index");
  const embedded = async (dimensions: number) => {
    const embedder = counting(dimensions);
    expect((await find(store, "overdrawn", embedder))[0]).toBe("b__1:2");
    return embedder.texts.length;
  };
  const all = await embedded(64);
  expect(await embedded(64)).toBe(1);
  expect(await embedded(32)).toBe(all);
  rmSync(dir, { recursive: true });
  expect(await embedded(32)).toBe(all);
});

test("rows written just before a kill are not there twice", async () => {
  const store = await storeWith(TRIALS);
  const state = join(store.dir, "index/steps/state");
  await find(store, "ls", counting(), store.list().slice(0, 1));
  copyFileSync(state, `${state}.old`);
  const whole = await find(store, "ls");
  copyFileSync(`${state}.old`, state);
  const search = searchOf(store, { grain: "steps", trials: store.list(), embedder: counting() });
  expect(await search("ls", { limit: whole.length, by: "exact" })).toHaveLength(whole.length);
});

test("an embedder's outage costs no index", async () => {
  const store = await storeWith(TRIALS);
  await find(store, "ls");
  await expect(
    find(store, "ls", { ...counting(), embed: () => Promise.reject(new StoppedError("down")) }),
  ).rejects.toThrow("down");
  const embedder = counting();
  await find(store, "ls", embedder);
  expect(embedder.texts).toEqual(["ls"]);
});
