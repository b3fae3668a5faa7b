import type { Family } from "../tasks/family.ts";
import { lines, prints, text, writes } from "../tasks/shell.ts";

type Part = [name: string, count: number | null];

export const jsonLines: Family = {
  name: "json-lines",
  category: "text-formats",
  difficulty: "medium",
  generate(draw) {
    const [label, count] = [draw.pick(["title", "part", "label"]), draw.pick(["stock", "quantity", "left"])];
    const separator = draw.pick([";", ":", "="]);
    const counted = (): Part => [`${draw.word()} pipe`, draw.int(0, 500)];
    const uncounted = (): Part => [`${draw.word()} valve`, null];
    const [plain, gaps] = [draw.times(3, counted), [uncounted(), counted()]];
    const listing = (parts: Part[]): string => lines(parts.map((part) => part.join(separator)));
    const converts = (name: string, parts: Part[]): string =>
      prints(
        `bash convert.sh /tests/${name}.txt`,
        lines(parts.map(([part, left]) => JSON.stringify({ [label]: part, [count]: left }))),
      );
    const converter = (value: string): string =>
      writes(
        "convert.sh",
        text`
          #!/bin/bash
          while IFS='${separator}' read -r name count; do
            printf '{"${label}":"%s","${count}":%s}\n' "$name" "${value}"
          done < "$1"`,
      );
    return {
      instruction: text`
        The ${draw.project} warehouse exports lists like /app/export.txt. Write a script, run as "bash /app/convert.sh FILE",
        that prints one JSON object per row, with no spaces between tokens: first the string "${label}", then the number
        "${count}", which is null where the row has none.`,
      files: { "export.txt": listing([counted(), uncounted(), counted()]) },
      unseen: { "plain.txt": listing(plain), "gaps.txt": listing(gaps) },
      steps: [
        { command: "cat export.txt" },
        { command: converter("${count:-null}"), needs: [`pipe${separator}`], slip: converter("$count") },
        { command: "bash convert.sh export.txt", error: "./convert export.txt" },
      ],
      check: "bash convert.sh export.txt",
      tests: { "counted-rows": converts("plain", plain), "missing-counts": converts("gaps", gaps) },
    };
  },
};
