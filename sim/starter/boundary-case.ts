import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const boundaryCase: Family = {
  name: "boundary-case",
  category: "bug-repair",
  difficulty: "medium",
  generate(draw) {
    const bands = draw.words(5).map((name, at) => ({
      name: `${name}_max`,
      limit: (at + 1) * 1000 + draw.int(1, 90) * 10,
      fee: at * 3 + draw.int(4, 6),
    }));
    const broken = draw.pick(bands);
    const rules = bands.map(
      (band) => `if [ "$1" ${band === broken ? "-lt" : "-le"} "$${band.name}" ]; then echo ${band.fee}; exit; fi`,
    );
    const fee = (grams: number): number => bands.find(({ limit }) => grams <= limit)?.fee ?? 40;
    const fees = (weights: number[]): string =>
      prints(`for grams in ${weights.join(" ")}; do bash postage.sh $grams; done`, lines(weights.map(fee)));
    const compare = (operator: string): string =>
      `sed -i '/if.*${broken.name}/s/ -[a-z][a-z] / ${operator} /' postage.sh`;
    return {
      instruction: text`
        One case of the ${draw.project} postage suite went red; the run is saved in /app/ci-output.txt.
        Repair /app/postage.sh so that it charges that parcel correctly and no other price changes.`,
      files: {
        "postage.sh": lines([
          "#!/bin/bash",
          "# Usage: postage.sh GRAMS",
          ...bands.map(({ name, limit }) => `${name}=${limit}`),
          ...rules,
          "echo 40",
        ]),
        "ci-output.txt": draw.bury(
          (at) =>
            `not ok ${at + 1} - FAIL parcel of ${broken.limit} g: expected ${broken.fee}, got ${fee(broken.limit + 1)}`,
          (at) => `ok ${at + 1} - parcel of ${at * 5 + 1} g is charged ${fee(at * 5 + 1)} at the counter`,
        ),
      },
      steps: [
        { command: "cat ci-output.txt" },
        { command: "cat postage.sh" },
        { command: `bash postage.sh ${broken.limit}`, needs: [`parcel of ${broken.limit} g`] },
        { command: compare("-le"), needs: [`parcel of ${broken.limit} g`, broken.name], slip: compare("-eq") },
        { command: `bash postage.sh ${broken.limit}` },
      ],
      check: `for grams in ${broken.limit - 1} ${broken.limit} ${broken.limit + 1}; do bash postage.sh $grams; done`,
      tests: {
        "on-the-limits": fees(bands.map(({ limit }) => limit)),
        "beside-the-limit": fees([broken.limit - 1, broken.limit + 1]),
      },
    };
  },
};
