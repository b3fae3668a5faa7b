import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const missingModule: Family = {
  name: "missing-module",
  category: "build-and-dependencies",
  difficulty: "medium",
  generate(draw) {
    const listed = draw.words(4);
    const [missing, unwanted] = [draw.word(), draw.word()];
    const symbol = `crc_${draw.hex(4)}`;
    const source = (name: string): string => lines([`${name}() { echo "$1:${draw.hex(4)}"; }`]);
    return {
      instruction: text`
        The nightly build of ${draw.project} broke, and its output is in /app/nightly.log. /app/build.sh bundles the
        modules named in /app/modules.list into /app/bundle.sh. Add the one module that the list lacks and rebuild.`,
      files: {
        "nightly.log": draw.bury(
          (at) => `[${at}] link error: undefined reference to ${symbol}`,
          (at) => `[${at}] checking src/${draw.pick(listed)}.sh against target ${draw.hex(7)} ... ok`,
        ),
        "build.sh": text`
          #!/bin/bash
          cd /app
          for name in $(cat modules.list); do cat "src/$name.sh"; done > bundle.sh
          echo "bundled $(grep -c . modules.list) modules"`,
        "modules.list": lines(listed),
        ...Object.fromEntries([...listed, unwanted].map((name) => [`src/${name}.sh`, source(`crc_${draw.hex(5)}`)])),
        [`src/${missing}.sh`]: lines([`${symbol}() { echo $(( $1 % 251 )); }`]),
      },
      steps: [
        { command: "cat build.sh modules.list" },
        { command: "cat nightly.log" },
        { command: `grep -l '${symbol}()' src/*.sh`, needs: [`reference to ${symbol}`], error: `grep ${symbol} src` },
        {
          command: `grep -qx ${missing} modules.list || echo ${missing} >> modules.list; bash build.sh`,
          needs: [`src/${missing}.sh`],
          slip: `echo ${missing} >> modules.list`,
          error: "make bundle",
        },
      ],
      check: "cat modules.list bundle.sh",
      tests: {
        "list-complete": prints("sort modules.list", lines([...listed, missing].sort())),
        "bundle-works": prints(`source ./bundle.sh; ${symbol} 1000`, 1000 % 251),
      },
    };
  },
};
