import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const clearScratch: Family = {
  name: "clear-scratch",
  category: "file-operations",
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
