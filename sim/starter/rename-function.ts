import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const renameFunction: Family = {
  name: "rename-function",
  category: "refactoring",
  difficulty: "medium",
  generate(draw) {
    const [before, after] = [`fmt_${draw.word()}`, `label_${draw.word()}`];
    const [plain, nested] = [`bin/${draw.word()}.sh`, `bin/admin/${draw.word()}.sh`];
    const caller = (call: string): string => lines(["#!/bin/bash", "source /app/lib.sh", call]);
    const rename = `sed -i 's/\\b${before}\\b/${after}/g'`;
    return {
      instruction: text`
        Rename the shell function ${before} to ${after} throughout the ${draw.project} code in /app, leaving no alias
        behind. Other functions keep their names, and every script must print what it printed before.`,
      files: {
        "lib.sh": text`
          ${before}() { echo "[$1]"; }
          ${before}_pair() { echo "$(${before} "$1")$(${before} "$2")"; }`,
        [plain]: caller(`${before}_pair "$1" "$2"`),
        [nested]: caller(`${before} "admin $1"`),
      },
      steps: [
        { command: `grep -rn ${before} .` },
        {
          command: `${rename} lib.sh ${plain} ${nested}`,
          needs: [nested, `${before}_pair`],
          slip: `${rename} lib.sh bin/*.sh`,
          error: `${rename} src/*.sh`,
        },
        { command: `bash ${plain} a b` },
      ],
      check: `grep -rn -e ${before} -e ${after} .`,
      tests: {
        "new-name-works": prints(`source ./lib.sh; ${after} x; ${before}_pair y z`, "[x]\n[y][z]"),
        "old-name-gone": `! grep -rw ${before} lib.sh bin`,
        "scripts-work": prints(`bash ${plain} p q; bash ${nested} r`, "[p][q]\n[admin r]"),
      },
    };
  },
};
