import type { Family } from "../tasks/family.ts";
import { lines, prints, text, writes } from "../tasks/shell.ts";

const dryRunFlag: Family = {
  name: "dry-run-flag",
  difficulty: "medium",
  generate(draw) {
    const flag = draw.pick(["--dry-run", "--pretend", "--preview"]);
    const suffix = `${draw.word()}cache`;
    const script = (options: string, action: string): string => text`
      #!/bin/bash
      ${options}
      for file in "$1"/*.${suffix}; do
        [ -f "$file" ] || continue
        ${action}
      done`;
    const remove = 'rm "$file"; echo "removed $file"';
    const options = `dry=no\nif [ "$1" = ${flag} ]; then dry=yes; shift; fi`;
    const purge = (option: string): string =>
      `mkdir -p /tmp/p; touch '/tmp/p/a b.${suffix}' /tmp/p/keep; bash purge.sh ${option}/tmp/p; ls /tmp/p | wc -l | tr -d ' '`;
    return {
      instruction: text`
        Operators of ${draw.project} are afraid of /app/purge.sh. Teach it "purge.sh ${flag} DIR": for each file that it
        would delete it prints "would remove PATH", and deletes nothing. Without the option it works as it does today.`,
      files: { "purge.sh": script("# Usage: purge.sh DIR", remove), [`demo/one.${suffix}`]: lines([draw.hex(8)]) },
      steps: [
        { command: "cat purge.sh; ls demo" },
        {
          command: writes(
            "purge.sh",
            script(options, `if [ "$dry" = yes ]; then echo "would remove $file"; else ${remove}; fi`),
          ),
          needs: [suffix],
          slip: writes(
            "purge.sh",
            script(options, `if [ -n "$dry" ]; then echo "would remove $file"; else ${remove}; fi`),
          ),
        },
        { command: `bash purge.sh ${flag} demo; ls demo` },
      ],
      check: `cat purge.sh; bash purge.sh ${flag} demo`,
      tests: {
        "option-deletes-nothing": prints(purge(`${flag} `), `would remove /tmp/p/a b.${suffix}\n2`),
        "default-still-deletes": prints(purge(""), `removed /tmp/p/a b.${suffix}\n1`),
      },
    };
  },
};

const retryPolicy: Family = {
  name: "retry-policy",
  difficulty: "medium",
  generate(draw) {
    const [seconds, attempts] = [draw.int(3, 19), draw.int(3, 6)];
    const code = `E${draw.int(5000, 9999)}`;
    const things = draw.words(6);
    const policy = (comparison: string): string =>
      writes(
        "backoff.sh",
        text`
          #!/bin/bash
          if [ "$1" = ${code} ] && [ "$2" ${comparison} ${attempts} ]; then
            echo $(( ${seconds} * $2 ))
          else
            echo stop
          fi`,
      );
    const answer = (args: string, expected: string | number): string => prints(`bash backoff.sh ${args}`, expected);
    return {
      instruction: text`
        The ${draw.project} client gives up on every error. The vendor's /app/api-codes.md describes one code as transient.
        Write a script, run as "bash /app/backoff.sh CODE ATTEMPT". For that code and attempts 1 to ${attempts}, it prints the
        seconds to wait: the vendor's base delay times the attempt number. In every other case it prints the word stop.`,
      files: {
        "api-codes.md": draw.bury(
          () =>
            `- ${code}: the ${draw.pick(things)} shard is moving. Transient, with a base delay of ${seconds} seconds.`,
          (at) =>
            `- E${1000 + at}: the ${draw.pick(things)} field is ${draw.pick(["missing", "too long", "read-only", "not a date"])}. Correct the request and send it anew.`,
        ),
      },
      steps: [
        { command: "cat api-codes.md" },
        { command: policy("-le"), needs: [code, `delay of ${seconds} seconds`], slip: policy("-lt") },
        { command: `bash backoff.sh ${code} 2`, needs: [code], error: `./backoff ${code} 2` },
      ],
      check: `bash backoff.sh ${code} ${attempts}; bash backoff.sh ${code} ${attempts + 1}`,
      tests: {
        "first-attempt": answer(`${code} 1`, seconds),
        "last-attempt": answer(`${code} ${attempts}`, seconds * attempts),
        "gives-up": answer(`${code} ${attempts + 1}`, "stop"),
        "other-codes": answer("E1001 1", "stop"),
      },
    };
  },
};

const storeCommand: Family = {
  name: "store-command",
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

export const FEATURE_WORK: readonly Family[] = [dryRunFlag, retryPolicy, storeCommand];
