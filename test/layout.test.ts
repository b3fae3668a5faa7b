import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

const LAYERS = [["modules"], ["kernel"], ["measure"], ["mining", "corpus"], ["gates", "taskgen"], ["evolve"], ["cli"]];
const folderOf = (path: string) => path.split("/")[0] as string;
const layerOf = (path: string) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

const sources = globSync(
  LAYERS.flat().map((folder) => `${folder}/**/*.ts`),
  { ignore: ["evolve/catalog/mechanisms"] },
);
const imports = sources.flatMap((from) =>
  [...readFileSync(from, "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g)].map(([, name = ""]) => ({
    from,
    to: posix.join(posix.dirname(from), name),
  })),
);

test("imports point one way", () => {
  expect(imports.length).toBeGreaterThan(sources.length);
  const crossing = imports.filter(({ from, to }) => folderOf(from) !== folderOf(to));
  expect(crossing.filter(({ from, to }) => layerOf(to) < 0 || layerOf(to) >= layerOf(from))).toEqual([]);
  expect(crossing.filter(({ to }) => folderOf(to) === "modules" && to !== "modules/contract.ts")).toEqual([]);
});

test("the driver imports no adapter", () => {
  const adapter = /^kernel\/(sandbox|queue|model\/(api|connect))/;
  expect(imports.filter(({ from, to }) => from.startsWith("kernel/driver/") && adapter.test(to))).toEqual([]);
});
