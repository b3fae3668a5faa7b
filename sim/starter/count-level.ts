import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const countLevel: Family = {
  name: "count-level",
  category: "log-analysis",
  difficulty: "easy",
  generate(draw) {
    const level = draw.pick(["ERROR", "WARN", "DEBUG"]);
    const count = draw.int(11, 29);
    const levels = draw.shuffled([...draw.times(count, () => level), ...draw.times(draw.int(20, 40), () => "INFO")]);
    const parts = draw.words(4);
    return {
      instruction: text`
        Count the lines that contain ${level} in /app/server.log, the log of ${draw.project}.
        Write only the number to /app/count.txt.`,
      files: {
        "server.log": lines(levels.map((shown, at) => `${clock(at)} ${shown} ${draw.pick(parts)} call ${draw.hex(4)}`)),
      },
      steps: [
        { command: "head -5 server.log" },
        { command: `grep -c ${level} server.log > count.txt`, slip: `grep ${level} server.log > count.txt` },
      ],
      check: "cat count.txt",
      tests: { count: prints("tr -d ' ' < count.txt", count) },
    };
  },
};
