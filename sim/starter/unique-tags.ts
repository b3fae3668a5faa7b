import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const uniqueTags: Family = {
  name: "unique-tags",
  category: "data-processing",
  difficulty: "easy",
  generate(draw) {
    const tags = draw.words(draw.int(6, 10));
    const output = draw.pick(["sorted.txt", "distinct.txt", "clean.txt"]);
    return {
      instruction: text`
        /app/tags.txt lists the tags used in ${draw.project}, one per line.
        Write them to /app/${output} in alphabetical order, without duplicates.`,
      files: { "tags.txt": lines([...draw.shuffled(tags), ...draw.shuffled(tags).slice(2)]) },
      steps: [
        { command: "head tags.txt" },
        { command: `sort -u tags.txt > ${output}`, slip: `uniq tags.txt | sort > ${output}` },
      ],
      check: `cat ${output}`,
      tests: { "sorted-and-distinct": holds(output, lines(tags.toSorted())) },
    };
  },
};
