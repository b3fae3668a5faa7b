import { hash } from "node:crypto";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const restoreSnapshot: Family = {
  name: "restore-snapshot",
  category: "recovery",
  difficulty: "hard",
  generate(draw) {
    const name = `${draw.word()}.csv`;
    const [newest, intact, oldest] = draw.times(3, () => draw.hex(10)) as [string, string, string];
    const rows = draw.words(5).map((word) => `${word},${draw.int(100, 999)}`);
    const object = (count: number): string => lines([Buffer.from(lines(rows.slice(0, count))).toString("base64")]);
    const folders = draw.words(5);
    const restore = (id: string): string => `base64 -d vault/${id} > ${name}`;
    return {
      instruction: text`
        Someone deleted /app/${name} from ${draw.project}. /app/catalog.txt lists what the backup tool saved, and /app/vault holds
        what is left of it. Bring back the most recent version whose backup is undamaged. /app/RESTORE.md explains the format.`,
      files: {
        "RESTORE.md": text`
          A catalog line names a path and its objects, newest first. Objects are base64.
          Check them with sha256sum -c SUMS, in the vault.`,
        "catalog.txt": draw.bury(
          () => `/app/${name} objects ${newest} ${intact} ${oldest}`,
          (at) => `/srv/${draw.pick(folders)}/sheet-${at}.csv objects ${draw.hex(10)} ${draw.hex(10)}`,
        ),
        [`vault/${newest}`]: lines([object(5).slice(0, 20)]),
        [`vault/${intact}`]: object(4),
        [`vault/${oldest}`]: object(2),
        "vault/SUMS": lines(
          Object.entries({ [newest]: 5, [intact]: 4, [oldest]: 2 })
            .map(([id, count]) => `${hash("sha256", object(count))}  ${id}`)
            .sort(),
        ),
      },
      steps: [
        { command: "cat RESTORE.md" },
        { command: "cat catalog.txt" },
        { command: "ls vault" },
        { command: "(cd vault && sha256sum -c SUMS)", needs: ["sha256sum -c SUMS"], error: "sha256sum -c SUMS" },
        {
          command: restore(intact),
          needs: [`${newest} ${intact}`, `${intact}: OK`, "base64"],
          slip: restore(newest),
          error: `tar -xf vault/${intact}.tar`,
        },
        { command: `cat ${name}` },
      ],
      check: `cat ${name}`,
      tests: { "latest-intact-version": holds(name, lines(rows.slice(0, 4))) },
    };
  },
};
