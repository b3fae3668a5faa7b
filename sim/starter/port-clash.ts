import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const portClash: Family = {
  name: "port-clash",
  category: "system-administration",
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
