import type { Family } from "../tasks/family.ts";
import { prints, text } from "../tasks/shell.ts";

export const pageCount: Family = {
  name: "page-count",
  category: "bug-repair",
  difficulty: "medium",
  generate(draw) {
    const size = draw.int(6, 40);
    const variable = `${draw.word()}_per_page`;
    const count = (formula: string): string => `sed -i 's|^pages=.*|pages=$(( ${formula} ))|' pages.sh`;
    const pages = (items: number): string => prints(`bash pages.sh ${items}`, Math.ceil(items / size));
    return {
      instruction: text`
        Bug report for ${draw.project}: the last items of the catalogue are unreachable. "bash /app/pages.sh ${size + 1}"
        should print 2, the pages needed for that many items, but prints 1. Fix the script for every item count.`,
      files: {
        "pages.sh": text`
          #!/bin/bash
          # Usage: pages.sh ITEMS. An empty catalogue has no pages.
          ${variable}=${size}
          items=$1
          pages=$(( items / ${variable} ))
          echo "$pages"`,
      },
      steps: [
        { command: "cat pages.sh" },
        {
          command: count(`(items + ${variable} - 1) / ${variable}`),
          needs: [variable],
          slip: count(`items / ${variable} + 1`),
          error: "sed -i 's/items / /(items + 1) / /' pages.sh",
        },
        { command: `bash pages.sh ${size + 1}` },
      ],
      check: `bash pages.sh 0; bash pages.sh ${size}; bash pages.sh ${size + 1}`,
      tests: { "partial-page": pages(size * draw.int(2, 9) + 3), "full-pages": pages(size * 4), empty: pages(0) },
    };
  },
};
