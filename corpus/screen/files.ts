import { existsSync } from "node:fs";
import { join } from "node:path";
import { groupBy, sum, unique } from "../../kernel/support/collections.ts";
import { type FolderEntry, hashEntries, listFolder } from "../../kernel/task/folder.ts";
import type { Entry } from "./entries.ts";
import type { Sighting } from "./evidence.ts";

type File = FolderEntry & { holder: number };

/** Smaller files are the same by chance. */
const FEWEST_BYTES = 100;
/** A file that this many benchmark tasks hold is the benchmark's scaffolding. */
const SCAFFOLD_USES = 5;
const STOCK_FILES =
  /(^|\/)(task\.(toml|yaml)|run-tests\.sh|instruction\.md|dockerfile|(docker-)?compose\.ya?ml|(licen[cs]e|copying)[^/]*|\.[^/]*ignore|\.gitattributes|\.editorconfig|\.ds_store|requirements[^/]*\.txt|\.git\/(config|info\/exclude|hooks\/[^/]*))$/i;

/** Files with the same bytes, under any name. Only those whose size occurs on both sides are read. */
export function fileMatches(tasks: readonly Entry[], benchmark: readonly Entry[]): Sighting[] {
  const theirs = benchmark.flatMap(filesOf);
  const ours = theirs.length === 0 ? [] : ofSizesIn(tasks.flatMap(filesOf), theirs);
  const byContent = groupBy(ofSizesIn(theirs, ours), contentOf);
  return ours.flatMap((file) => {
    const twins = byContent.get(contentOf(file)) ?? [];
    if (unique(twins.map(({ holder }) => holder)).length >= SCAFFOLD_USES) return [];
    return twins.map(({ holder, path }): Sighting => {
      const detail = `${file.path} is ${path === file.path ? "the same" : `its ${path}`}`;
      return { task: file.holder, match: holder, kind: "files", strong: true, score: 0, detail };
    });
  });
}

/** The positions of tasks whose reference solutions are the same bytes. A fixture that tasks share makes none alike. */
export function sharedSolutions(entries: readonly Entry[]): number[][] {
  const solutions = entries.map(({ dir }) => {
    const folder = dir && join(dir, "solution");
    const files = folder && existsSync(folder) ? listFolder(folder, "keep").filter(({ stats }) => stats.isFile()) : [];
    return sum(files.map(({ stats }) => stats.size)) >= FEWEST_BYTES ? files.map(contentOf).sort().join() : undefined;
  });
  const groups = groupBy(solutions.keys(), (index) => solutions[index] ?? index);
  return [...groups.values()].filter(({ length }) => length < SCAFFOLD_USES);
}

function filesOf({ dir }: Entry, holder: number): File[] {
  const files = (dir ? listFolder(dir, "keep") : []).filter(({ stats }) => stats.isFile());
  // Beside other test files, test.sh is only Harbor's stock runner. Alone, it holds the checks.
  const hasRunner = files.filter(({ path }) => path.startsWith("tests/")).length > 1;
  return files
    .filter(({ path, stats }) => stats.size >= FEWEST_BYTES && !STOCK_FILES.test(path))
    .filter(({ path }) => !(hasRunner && path === "tests/test.sh"))
    .map((file) => ({ ...file, holder }));
}

function ofSizesIn(files: readonly File[], others: readonly File[]): File[] {
  const sizes = new Set(others.map(({ stats }) => stats.size));
  return files.filter(({ stats }) => sizes.has(stats.size));
}

/** A hash that neither the name nor the mode enters. */
function contentOf({ hostPath, stats }: FolderEntry): string {
  return hashEntries([{ path: "", hostPath, stats: Object.assign(stats, { mode: stats.mode & ~0o777 }) }]);
}
