import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const sharedConstant: Family = {
  name: "shared-constant",
  category: "refactoring",
  difficulty: "medium",
  generate(draw) {
    const host = `${draw.word()}.internal`;
    const constant = draw.pick(["API_HOST", "BACKEND", "UPSTREAM"]);
    const [single, double] = [`jobs/${draw.word()}.sh`, `jobs/${draw.word()}.sh`];
    const job = (line: string): string => lines(["#!/bin/bash", "source /app/common.sh", line]);
    const outputs = (name: string): string => lines([`> GET ${name}/health`, `> PUT ${name}/a then ${name}/b`]);
    const run = `bash ${single}; bash ${double}`;
    const define = (value: string): string =>
      `sed -i '/^${constant}=/d' common.sh; echo '${constant}=${value}' >> common.sh`;
    const replace = (flags: string): string => `sed -i 's/${host}/$${constant}/${flags}' jobs/*.sh`;
    return {
      instruction: text`
        The scripts in /app/jobs repeat the host name of the ${draw.project} server. Define it once, as ${constant} in
        /app/common.sh, and use the variable everywhere, so that changing that line redirects all jobs. Output must not change.`,
      files: {
        "common.sh": lines(['say() { echo "> $1"; }']),
        [single]: job(`say "GET ${host}/health"`),
        [double]: job(`say "PUT ${host}/a then ${host}/b"`),
      },
      steps: [
        { command: "cat common.sh jobs/*.sh" },
        { command: define(host), needs: [host], slip: define(`https://${host}`) },
        { command: replace("g"), needs: [host], slip: replace(""), error: `sed -i 's/${host}/$${constant}/g' jobs` },
        { command: 'for job in jobs/*.sh; do bash "$job"; done' },
      ],
      check: `grep -rn -e ${host} -e ${constant} .`,
      tests: {
        "same-output": prints(run, outputs(host)),
        "one-definition": prints(
          `cp common.sh /tmp/common.sh; sed -i 's/${host}/elsewhere/' common.sh; ${run}; cp /tmp/common.sh common.sh`,
          outputs("elsewhere"),
        ),
      },
    };
  },
};
