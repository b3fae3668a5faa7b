import type { Family } from "../tasks/family.ts";
import { prints, text, writes } from "../tasks/shell.ts";

export const retryPolicy: Family = {
  name: "retry-policy",
  category: "feature-work",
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
