import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

export const versionPin: Family = {
  name: "version-pin",
  category: "build-and-dependencies",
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
