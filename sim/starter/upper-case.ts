import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const upperCase: Family = {
  name: "upper-case",
  category: "text-formats",
  difficulty: "easy",
  generate(draw) {
    const sign = lines(draw.times(draw.int(3, 5), () => `${draw.words(2).join(" ")} room ${draw.int(1, 40)}`));
    const output = draw.pick(["upper.txt", "capitals.txt", "print.txt"]);
    return {
      instruction: text`
        The door signs of ${draw.project} are printed in capitals.
        Convert the text of /app/signs.txt to upper case and save it as /app/${output}.`,
      files: { "signs.txt": sign },
      steps: [
        { command: "cat signs.txt" },
        {
          command: `tr a-z A-Z < signs.txt > ${output}`,
          slip: `tr A-Z a-z < signs.txt > ${output}`,
          error: `tr a-z A-Z < sign.txt > ${output}`,
        },
      ],
      check: `cat ${output}`,
      tests: { capitals: holds(output, sign.toUpperCase()) },
    };
  },
};
