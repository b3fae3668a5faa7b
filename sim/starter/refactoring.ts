import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

const deprecatedCall: Family = {
  name: "deprecated-call",
  difficulty: "medium",
  generate(draw) {
    const [old, current, steady] = [`send_${draw.word()}`, `post_${draw.word()}`, `log_${draw.word()}`];
    const [team, subject] = [draw.word(), draw.word()];
    const sdk = [`${current}() { echo "to=$2 body=$1"; }`, `${steady}() { echo "note $1 $2"; }`];
    const notify = (call: string): string =>
      lines(["#!/bin/bash", 'source "${SDK:-/app/sdk.sh}"', `${steady} begin ${subject}`, call]);
    const migrate = (args: string): string => `sed -i -E 's/^(${old}|${current}) .*/${current} ${args}/' notify.sh`;
    return {
      instruction: text`
        The next SDK release removes a function that /app/notify.sh of ${draw.project} still calls. The notice is somewhere in
        /app/last-run.log. Move the script to the recommended replacement without changing what it prints.`,
      files: {
        "sdk.sh": lines([...sdk, `${old}() { echo "to=$1 body=$2"; }`]),
        "notify.sh": notify(`${old} ${team} "$1"`),
        "last-run.log": draw.bury(
          (at) => `${clock(at)} DeprecationWarning: ${old} TO BODY is going away; call ${current} BODY TO`,
          (at) => `${clock(at)} delivered message ${draw.hex(10)} to ${team} after ${draw.int(5, 300)} ms`,
        ),
      },
      unseen: { "next-sdk.sh": lines(sdk) },
      steps: [
        { command: "cat last-run.log" },
        { command: "cat notify.sh; bash notify.sh hello" },
        { command: migrate(`"$1" ${team}`), needs: [`${current} BODY TO`, old], slip: migrate(`${team} "$1"`) },
        { command: "bash notify.sh hello" },
      ],
      check: "bash notify.sh hello",
      tests: {
        "works-on-next-sdk": prints(
          "SDK=/tests/next-sdk.sh bash notify.sh 'disk full'",
          `note begin ${subject}\nto=${team} body=disk full`,
        ),
      },
    };
  },
};

const renameFunction: Family = {
  name: "rename-function",
  difficulty: "medium",
  generate(draw) {
    const [before, after] = [`fmt_${draw.word()}`, `label_${draw.word()}`];
    const [plain, nested] = [`bin/${draw.word()}.sh`, `bin/admin/${draw.word()}.sh`];
    const caller = (call: string): string => lines(["#!/bin/bash", "source /app/lib.sh", call]);
    const rename = `sed -i 's/\\b${before}\\b/${after}/g'`;
    return {
      instruction: text`
        Rename the shell function ${before} to ${after} throughout the ${draw.project} code in /app, leaving no alias
        behind. Other functions keep their names, and every script must print what it printed before.`,
      files: {
        "lib.sh": text`
          ${before}() { echo "[$1]"; }
          ${before}_pair() { echo "$(${before} "$1")$(${before} "$2")"; }`,
        [plain]: caller(`${before}_pair "$1" "$2"`),
        [nested]: caller(`${before} "admin $1"`),
      },
      steps: [
        { command: `grep -rn ${before} .` },
        {
          command: `${rename} lib.sh ${plain} ${nested}`,
          needs: [nested, `${before}_pair`],
          slip: `${rename} lib.sh bin/*.sh`,
          error: `${rename} src/*.sh`,
        },
        { command: `bash ${plain} a b` },
      ],
      check: `grep -rn -e ${before} -e ${after} .`,
      tests: {
        "new-name-works": prints(`source ./lib.sh; ${after} x; ${before}_pair y z`, "[x]\n[y][z]"),
        "old-name-gone": `! grep -rw ${before} lib.sh bin`,
        "scripts-work": prints(`bash ${plain} p q; bash ${nested} r`, "[p][q]\n[admin r]"),
      },
    };
  },
};

const sharedConstant: Family = {
  name: "shared-constant",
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

export const REFACTORING: readonly Family[] = [deprecatedCall, renameFunction, sharedConstant];
