import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

export const brokenStartup: Family = {
  name: "broken-startup",
  category: "debugging",
  difficulty: "hard",
  generate(draw) {
    const variable = `${draw.word().toUpperCase()}_REGION`;
    const [region, spool, helper] = [`eu-${draw.word()}`, `var/${draw.word()}`, `lib/${draw.word()}`];
    const start = text`
      #!/bin/bash
      cd /app
      source ./settings.env
      [ -n "$${variable}" ] || { echo "fatal: ${variable} is not set (see NOTES)"; exit 1; }
      [ -d ${spool} ] || { echo "fatal: no spool folder ${spool}"; exit 1; }
      [ -f ${helper}.sh ] || { echo "fatal: cannot load ${helper}.sh"; exit 1; }
      source ./${helper}.sh
      announce "$${variable}"`;
    const set = (value: string): string =>
      `sed -i '/^${variable}=/d' settings.env; echo '${variable}=${value}' >> settings.env`;
    return {
      instruction: text`
        ${draw.project} was copied to this production host, and now "bash /app/start.sh" aborts. Find out what is wrong with
        the installation and put it right, so that the service announces itself. Do not edit start.sh.`,
      files: {
        "start.sh": start,
        "settings.env": lines(["LOG_LEVEL=info"]),
        NOTES: lines([`Staging runs in region us-${draw.word()}.`, `Production runs in region ${region}.`]),
        [`${helper}.sh.orig`]: lines(['announce() { echo "serving $1"; }']),
      },
      steps: [
        { command: "bash start.sh" },
        { command: "cat NOTES settings.env", needs: ["NOTES"] },
        { command: set(region), needs: [variable, region], slip: set(region.slice(3)) },
        { command: "bash start.sh" },
        { command: `mkdir -p ${spool}`, needs: [spool], error: `mkdir ${spool}` },
        { command: "bash start.sh; ls lib" },
        {
          command: `cp ${helper}.sh.orig ${helper}.sh`,
          needs: [`${helper}.sh`, ".sh.orig"],
          slip: `touch ${helper}.sh`,
          error: `cp ${helper}.orig ${helper}.sh`,
        },
        { command: "bash start.sh" },
      ],
      check: "bash start.sh",
      tests: {
        "service-starts": prints("bash start.sh", `serving ${region}`),
        "script-kept": holds("start.sh", start),
      },
    };
  },
};
