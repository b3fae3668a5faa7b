import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

const ROWS = [
  ["modules"],
  ["kernel"],
  ["adapters", "measure"],
  ["mining", "corpus", "sim"],
  ["gates", "taskgen"],
  ["workspace"],
  ["evolve"],
  ["release"],
  ["report"],
  ["index.ts"],
  ["cli"],
];
const topOf = (path: string) => path.split("/")[0] as string;
const rowOf = (path: string) => ROWS.findIndex((folders) => folders.includes(topOf(path)));

const sources = globSync(["index.ts", ...ROWS.flat().map((folder) => `${folder}/**/*.{ts,tsx}`)], {
  ignore: ["evolve/catalog/mechanisms"],
});
const imports = sources.flatMap((from) =>
  [...readFileSync(from, "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g)]
    .map(([, name = ""]) => ({ from, to: posix.join(posix.dirname(from), name) }))
    .filter(({ to }) => sources.includes(to)),
);

test("each row imports only from the rows above it", () => {
  expect(imports.length).toBeGreaterThan(sources.length);
  const crossing = imports.filter(({ from, to }) => topOf(from) !== topOf(to));
  expect(crossing.filter(({ from, to }) => rowOf(to) >= rowOf(from))).toEqual([]);
  expect(crossing.filter(({ to }) => topOf(to) === "modules" && to !== "modules/contract.ts")).toEqual([]);
});

test("no folders import each other in a circle, at any depth", () => {
  // Where two paths part, each stands for its whole subfolder. A folder's own files count as one more.
  const edges = new Map<string, Set<string>>();
  for (const { from, to } of imports) {
    const [ours, theirs] = [from, to].map((path) => posix.dirname(path).split("/")) as [string[], string[]];
    const parting = [...ours, ""].findIndex((name, depth) => name !== (theirs[depth] ?? ""));
    if (parting < 0) continue;
    const [source, target] = [ours, theirs].map((names) => names.slice(0, parting + 1).join("/")) as [string, string];
    edges.set(source, (edges.get(source) ?? new Set()).add(target));
  }
  const isInCircle = (folder: string) => {
    const reached = new Set(edges.get(folder));
    for (const next of reached) for (const further of edges.get(next) ?? []) reached.add(further);
    return reached.has(folder);
  };
  expect(edges.size).toBeGreaterThan(ROWS.length);
  expect([...edges.keys()].filter(isInCircle)).toEqual([]);
});
