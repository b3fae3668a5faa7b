import type { Family } from "../tasks/family.ts";
import { lines, prints, text, writes } from "../tasks/shell.ts";

export const storeCommand: Family = {
  name: "store-command",
  category: "feature-work",
  difficulty: "hard",
  generate(draw) {
    const verb = draw.pick(["drop", "forget", "unset", "evict"]);
    const variable = `${draw.word().toUpperCase()}_DB`;
    const key = draw.word();
    const handler = (pattern: string): string =>
      writes(
        `commands/${verb}.sh`,
        text`
          grep -q "${pattern}" "$${variable}" || exit 1
          sed -i "/${pattern}/d" "$${variable}"`,
      );
    const register = `sed -i 's/^commands=.*/commands="get put ${verb}"/' kv.sh`;
    const stored = (commands: string): string =>
      `export ${variable}=/tmp/kv.db; printf '${key}:1\\n${key}s:2\\n' > /tmp/kv.db; ${commands}`;
    return {
      instruction: text`
        /app/kv.sh is the key-value store of ${draw.project}. Add a subcommand, in the way that the others are built:
        "kv.sh ${verb} KEY" deletes exactly that key, and exits with status 1 if there is no such key. Keys are plain letters.`,
      files: {
        "kv.sh": text`
          #!/bin/bash
          export ${variable}="\${${variable}:-/app/data.db}"
          commands="get put"
          name=$1
          shift
          for known in $commands; do
            if [ "$known" = "$name" ]; then bash "/app/commands/$name.sh" "$@"; exit $?; fi
          done
          echo "unknown subcommand: $name" >&2
          exit 2`,
        "commands/get.sh": lines([`grep "^$1:" "$${variable}" | cut -d: -f2-`]),
        "commands/put.sh": lines([`sed -i "/^$1:/d" "$${variable}"`, `echo "$1:$2" >> "$${variable}"`]),
        "data.db": lines([`${draw.word()}:${draw.int(1, 99)}`]),
      },
      steps: [
        { command: "ls . commands" },
        { command: "cat kv.sh" },
        { command: "cat commands/put.sh", needs: ["put.sh"] },
        { command: handler("^$1:"), needs: [variable, "^$1:"], slip: handler("^$1") },
        { command: register, needs: ['commands="get put"'], slip: register.replace("-i ", "") },
        { command: `bash kv.sh put trial 1 && bash kv.sh ${verb} trial && cat data.db` },
      ],
      check: `grep ^commands= kv.sh; cat commands/${verb}.sh`,
      tests: {
        "deletes-only-the-key": prints(stored(`bash kv.sh ${verb} ${key} && cat /tmp/kv.db`), `${key}s:2`),
        "missing-key-status": prints(stored(`bash kv.sh ${verb} absent; echo $?`), 1),
        "others-still-work": prints(stored(`bash kv.sh put ${key} 7; bash kv.sh get ${key}`), 7),
      },
    };
  },
};
