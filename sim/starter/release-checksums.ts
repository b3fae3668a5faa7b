import { hash } from "node:crypto";
import { basename } from "node:path";
import type { Family } from "../tasks/family.ts";
import { lines, text } from "../tasks/shell.ts";

export const releaseChecksums: Family = {
  name: "release-checksums",
  category: "build-and-dependencies",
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
