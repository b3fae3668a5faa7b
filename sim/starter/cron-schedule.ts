import type { Family } from "../tasks/family.ts";
import { prints, printsLong, text } from "../tasks/shell.ts";

export const cronSchedule: Family = {
  name: "cron-schedule",
  category: "system-administration",
  difficulty: "medium",
  generate(draw) {
    const [hour, minute, weekday] = [draw.int(1, 5), draw.int(10, 55), draw.int(1, 5)];
    const day = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"][weekday - 1] as string;
    const script = `vacuum-${draw.hex(4)}.sh`;
    const job = `postgres /opt/db/${script}`;
    const teams = draw.words(6);
    const table = draw.bury(
      () => `0 12 * * * ${job}`,
      (at) =>
        `${draw.int(0, 59)} ${draw.int(0, 23)} * * * ${draw.pick(teams)} /opt/reports/export.sh --customer ${at + 100}`,
      draw.int(3500, 7500),
    );
    const schedule = (fields: string): string => `sed -i 's|^.* ${job}$|${fields} ${job}|' crontab`;
    return {
      instruction: text`
        Database maintenance slows ${draw.project} down at noon. In /app/crontab, reschedule the one job that runs as the
        postgres user to ${day}s at 0${hour}:${minute}, using numeric fields. Change nothing else.`,
      files: { crontab: table },
      steps: [
        { command: "cat crontab", error: "crontab -l" },
        {
          command: schedule(`${minute} ${hour} * * ${weekday}`),
          needs: [script],
          slip: schedule(`${minute} ${hour} ${weekday} * *`),
        },
        { command: "grep postgres crontab" },
      ],
      check: "grep postgres crontab",
      tests: {
        schedule: prints(
          "awk '/postgres/ { print $1 + 0, $2 + 0, $3, $4, $5, $6, $7 }' crontab",
          `${minute} ${hour} * * ${weekday} ${job}`,
        ),
        "others-kept": printsLong("grep -v postgres crontab", table.replace(`0 12 * * * ${job}\n`, "")),
      },
    };
  },
};
