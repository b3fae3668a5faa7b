import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const deprecatedCall: Family = {
  name: "deprecated-call",
  category: "refactoring",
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
