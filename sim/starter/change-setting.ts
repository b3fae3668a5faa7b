import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const changeSetting: Family = {
  name: "change-setting",
  category: "system-administration",
  difficulty: "easy",
  generate(draw) {
    const keys = draw.shuffled(["workers", "timeout", "retries", "backlog"]);
    const settings = keys.map((name) => `${name}=${draw.int(2, 9)}`);
    const key = draw.pick(keys);
    const value = draw.int(10, 99);
    const edit = `'s/^${key}=.*/${key}=${value}/'`;
    return {
      instruction: text`
        In /app/service.conf, the settings file of ${draw.project}, change the value of ${key} to ${value}.
        Keep the other lines as they are.`,
      files: { "service.conf": lines(settings) },
      steps: [
        { command: "cat service.conf" },
        {
          command: `sed -i ${edit} service.conf`,
          slip: `sed ${edit} service.conf`,
          error: `sed -i ${edit} service.cfg`,
        },
      ],
      check: "cat service.conf",
      tests: {
        "value-changed": prints(`grep '^${key}=' service.conf`, `${key}=${value}`),
        "others-kept": prints(
          `grep -v '^${key}=' service.conf`,
          lines(settings.filter((line) => !line.startsWith(key))),
        ),
      },
    };
  },
};
