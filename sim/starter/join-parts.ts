import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const joinParts: Family = {
  name: "join-parts",
  category: "recovery",
  difficulty: "easy",
  generate(draw) {
    const name = draw.word();
    const parts = draw.times(draw.int(3, 6), () => lines(draw.times(2, () => `${draw.word()} ${draw.hex(6)}`)));
    return {
      instruction: text`
        A document of ${draw.project} survives only as numbered pieces in /app/pieces.
        Concatenate all the pieces, in order, into /app/${name}.txt.`,
      files: Object.fromEntries(parts.map((part, at) => [`pieces/part${at + 1}`, part])),
      steps: [
        { command: "ls pieces" },
        {
          command: `cat pieces/* > ${name}.txt`,
          slip: `for piece in pieces/*; do cat "$piece" > ${name}.txt; done`,
          error: `cat pieces/*.txt`,
        },
      ],
      check: `cat ${name}.txt`,
      tests: { "whole-document": holds(`${name}.txt`, parts.join("")) },
    };
  },
};
