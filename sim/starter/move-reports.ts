import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

export const moveReports: Family = {
  name: "move-reports",
  category: "file-operations",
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
