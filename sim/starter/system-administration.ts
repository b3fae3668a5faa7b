import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, printsLong, text } from "../tasks/shell.ts";

const changeSetting: Family = {
  name: "change-setting",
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

const cronSchedule: Family = {
  name: "cron-schedule",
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

const portClash: Family = {
  name: "port-clash",
  difficulty: "medium",
  generate(draw) {
    const base = draw.int(70, 89) * 100;
    const running = draw.words(5);
    const stuck = draw.word();
    const taken = base + draw.int(0, 4);
    const unit = (name: string, port: number): string =>
      lines([`command=/opt/${name}/run`, `port=${port}`, "restart=always"]);
    const move = (port: number): string => `sed -i 's/^port=.*/port=${port}/' units/${stuck}.unit`;
    return {
      instruction: text`
        After a reboot of the ${draw.project} host, one service stayed down; see /app/boot.log. Edit its file in
        /app/units so that it listens on the lowest port from ${base} upward that no other unit uses.
        The services that did start must keep their settings.`,
      files: {
        "boot.log": draw.bury(
          (at) => `${clock(at)} init: ${stuck} failed to start: bind 0.0.0.0:${taken}: address already in use`,
          (at) =>
            `${clock(at)} ${draw.pick(running)}[${draw.int(200, 999)}]: ${draw.pick(["worker ready", "cache warmed", "health probe answered"])} in ${draw.int(2, 400)} ms`,
        ),
        ...Object.fromEntries(running.map((name, at) => [`units/${name}.unit`, unit(name, base + at)])),
        [`units/${stuck}.unit`]: unit(stuck, taken),
      },
      steps: [
        { command: "cat boot.log" },
        { command: `cat units/${stuck}.unit`, needs: [`${stuck} failed`], error: `systemctl status ${stuck}` },
        { command: "grep -h '^port=' units/*.unit | sort" },
        {
          command: move(base + 5),
          needs: [`${stuck} failed`, `port=${base + 4}`],
          slip: move(base + 4 === taken ? base + 6 : taken + 1),
        },
      ],
      check: "grep '^port=' units/*.unit",
      tests: {
        "service-moved": holds(`units/${stuck}.unit`, unit(stuck, base + 5)),
        "others-kept": running.map((name, at) => holds(`units/${name}.unit`, unit(name, base + at))).join(" && "),
      },
    };
  },
};

export const SYSTEM_ADMINISTRATION: readonly Family[] = [changeSetting, cronSchedule, portClash];
