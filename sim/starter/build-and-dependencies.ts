import { hash } from "node:crypto";
import { basename } from "node:path";
import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

const missingModule: Family = {
  name: "missing-module",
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

const releaseChecksums: Family = {
  name: "release-checksums",
  difficulty: "easy",
  generate(draw) {
    const output = draw.pick(["SHA256SUMS", "checksums.txt", "release.sha256"]);
    const packages = draw
      .words(draw.int(2, 4))
      .map((name) => ({ path: `dist/${name}.pkg`, content: lines([draw.hex(32)]) }));
    return {
      instruction: text`
        The packages of the next ${draw.project} release are in /app/dist.
        Run sha256sum on all of them and save its output as /app/${output}.`,
      files: Object.fromEntries(packages.map(({ path, content }) => [path, content])),
      steps: [
        { command: "ls dist" },
        {
          command: `sha256sum dist/* > ${output}`,
          slip: `cat dist/* | sha256sum > ${output}`,
          error: "sha256sum dist",
        },
      ],
      check: `cat ${output}`,
      tests: {
        "each-package-listed": packages
          .map(({ path, content }) => `grep '^${hash("sha256", content)} .*${basename(path)}$' ${output}`)
          .join(" && "),
      },
    };
  },
};

const versionPin: Family = {
  name: "version-pin",
  difficulty: "hard",
  generate(draw) {
    const [library, user] = [`lib${draw.word()}`, draw.word()];
    const others = draw.words(5);
    const [major, minor] = [draw.int(2, 7), draw.int(10, 14)];
    const best = `${major}.${minor}.0`;
    const releases = [`${major - 1}.8.0`, `${major}.2.0`, `${major}.9.0`, best, `${major + 1}.0.0`];
    const pins = (version: string): string[] =>
      [`${library}==${version}`, ...[user, ...others].map((name) => `${name}==1.0.0`)].sort();
    const pin = (version: string): string =>
      `sed -i 's/^${library}==.*/${library}==${version}/' deps.txt && bash lock.sh`;
    return {
      instruction: text`
        Installing ${draw.project} stops on a dependency conflict, recorded in /app/resolver.log. In /app/deps.txt, pin the
        package at fault to the newest release in /app/index that meets the requirement, then refresh the lock file
        with /app/lock.sh.`,
      files: {
        "resolver.log": draw.bury(
          () => `ERROR: ${user} 1.0.0 requires ${library} >=${major}.0,<${major + 1}.0 but ${major - 1}.8.0 is pinned`,
          () => `Considering ${draw.pick(others)} 1.0.0 (wheel ${draw.hex(12)}): requirement already satisfied`,
        ),
        "deps.txt": lines(pins(`${major - 1}.8.0`)),
        "lock.sh": lines([
          "#!/bin/bash",
          "cd /app",
          "sed 's/==/ locked at /' deps.txt | sort > deps.lock",
          "echo 'wrote deps.lock'",
        ]),
        [`index/${library}`]: lines(releases.toSorted()),
        ...Object.fromEntries(
          [user, ...others].map((name) => [`index/${name}`, lines(["1.0.0", `1.${draw.int(1, 9)}.0`])]),
        ),
      },
      steps: [
        { command: "ls . index" },
        { command: "cat resolver.log" },
        { command: "cat deps.txt lock.sh" },
        { command: `sort -V index/${library}`, needs: [`requires ${library}`], error: `pip index versions ${library}` },
        { command: pin(best), needs: [`<${major + 1}.0`, best], slip: pin(`${major}.9.0`) },
        { command: `grep ${library} deps.lock` },
      ],
      check: `grep ${library} deps.txt deps.lock`,
      tests: {
        "newest-allowed": prints("sort deps.txt", lines(pins(best))),
        "lock-refreshed": holds("deps.lock", lines(pins(best)).replaceAll("==", " locked at ")),
      },
    };
  },
};

export const BUILD_AND_DEPENDENCIES: readonly Family[] = [missingModule, releaseChecksums, versionPin];
