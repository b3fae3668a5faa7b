import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const duplicateFiles: Family = {
  name: "duplicate-files",
  category: "file-operations",
  difficulty: "medium",
  generate(draw) {
    const contents = draw.times(4, () => lines([draw.hex(24)]));
    const copies = draw.shuffled([...contents, ...contents.slice(1), ...contents.slice(2)]);
    const paths = draw
      .words(copies.length)
      .sort()
      .map((name) => `scans/${name}.dat`);
    const kept = paths.filter((_, at) => copies.indexOf(copies[at] as string) === at);
    const prune = (condition: string): string => `md5sum scans/* | awk '${condition} { print $2 }' | xargs rm -f`;
    return {
      instruction: text`
        Some documents of ${draw.project} were scanned into /app/scans more than once, under different names.
        Of each set of files with identical content, keep the one whose name comes first alphabetically and delete the rest.`,
      files: Object.fromEntries(paths.map((path, at) => [path, copies[at] as string])),
      steps: [
        { command: "ls scans" },
        { command: "md5sum scans/* | sort", error: "fdupes scans" },
        { command: prune("seen[$1]++ >= 1"), slip: prune("seen[$1]++ == 1") },
      ],
      check: "md5sum scans/* | sort",
      tests: {
        "first-names-kept": prints("ls scans/*", lines(kept)),
        "nothing-lost": prints("sort -u scans/*", contents.toSorted().join("")),
      },
    };
  },
};
