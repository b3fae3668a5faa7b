import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

const clearScratch: Family = {
  name: "clear-scratch",
  difficulty: "easy",
  generate(draw) {
    const suffix = draw.pick(["tmp", "bak", "swp", "old"]);
    const folders = ["work", `work/${draw.word()}`, `work/${draw.word()}/${draw.word()}`];
    const kept = folders.map((folder) => `${folder}/${draw.word()}.txt`);
    const scratch = folders.map((folder) => `${folder}/${draw.word()}.${suffix}`);
    return {
      instruction: text`
        An editor has littered ${draw.project}. Delete every file ending in .${suffix} under /app/work, in subfolders too.
        Keep all other files.`,
      files: Object.fromEntries([...kept, ...scratch].map((path) => [path, lines([draw.hex(12)])])),
      steps: [
        { command: "find work -type f" },
        {
          command: `find work -name '*.${suffix}' -delete`,
          slip: `rm work/*.${suffix}`,
          error: `rm *.${suffix}`,
        },
      ],
      check: "find work -type f",
      tests: {
        "scratch-gone": prints(`find work -name '*.${suffix}'`, ""),
        "others-kept": kept.map((path) => `[ -s ${path} ]`).join(" && "),
      },
    };
  },
};

const duplicateFiles: Family = {
  name: "duplicate-files",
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

const moveReports: Family = {
  name: "move-reports",
  difficulty: "easy",
  generate(draw) {
    const folder = draw.pick(["archive", "filed", "processed"]);
    const reports = draw.words(draw.int(3, 5)).sort();
    const contents = reports.map((name) => lines([`${name},${draw.int(10, 999)}`]));
    return {
      instruction: text`
        Tidy the inbox of ${draw.project}: move every .csv file in /app/inbox into a new folder /app/${folder}.
        Leave the other files where they are.`,
      files: {
        ...Object.fromEntries(reports.map((name, at) => [`inbox/${name}.csv`, contents[at]])),
        "inbox/notes.txt": lines(["Reports arrive here every night."]),
      },
      steps: [
        { command: "ls inbox" },
        {
          command: `mkdir -p ${folder} && mv inbox/*.csv ${folder}/`,
          slip: `mkdir -p ${folder} && cp inbox/*.csv ${folder}/`,
          error: `mv *.csv ${folder}/`,
        },
      ],
      check: `ls inbox ${folder}`,
      tests: {
        "reports-arrived": holds(reports.map((name) => `${folder}/${name}.csv`).join(" "), contents.join("")),
        "only-notes-remain": prints("ls inbox", "notes.txt"),
      },
    };
  },
};

export const FILE_OPERATIONS: readonly Family[] = [clearScratch, duplicateFiles, moveReports];
