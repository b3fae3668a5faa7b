import type { Family } from "../tasks/family.ts";
import { lines, prints, text, writes } from "../tasks/shell.ts";

export const dryRunFlag: Family = {
  name: "dry-run-flag",
  category: "feature-work",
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
