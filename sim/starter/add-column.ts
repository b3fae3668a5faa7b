import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text, writes } from "../tasks/shell.ts";

export const addColumn: Family = {
  name: "add-column",
  category: "databases",
  difficulty: "hard",
  generate(draw) {
    const [version, threshold] = [draw.int(3, 7), draw.int(40, 60) * 10];
    const column = draw.pick(["tier", "segment", "plan"]);
    const account = (points: number): [string, number] => [draw.word(), points];
    const [live, hidden] = [[120, 900, threshold].map(account), [threshold - 1, threshold, 1000, 75].map(account)];
    const table = (rows: [string, number][]): string => lines(["name,points", ...rows.map((row) => row.join(","))]);
    const migrated = (rows: [string, number][]): string =>
      lines([
        `name,points,${column}`,
        ...rows.map(([name, points]) => `${name},${points},${points >= threshold ? "gold" : "basic"}`),
      ]);
    const path = `migrations/${version + 1}.sh`;
    const migration = (comparison: string): string =>
      writes(
        path,
        text`
          awk -F, '
            NR == 1 { print $0 ",${column}"; next }
            { print $0 "," ($2 ${comparison} ${threshold} ? "gold" : "basic") }'`,
      );
    return {
      instruction: text`
        The accounts table of ${draw.project} needs a last column, ${column}: gold from ${threshold} points on, otherwise basic.
        Add the next migration to /app/migrations, and apply it with /app/migrate.sh. It will also run on other copies of the table.`,
      files: {
        "migrate.sh": text`
          #!/bin/bash
          # Rebuilds db/accounts.csv from the snapshot, through each migration numbered after it.
          cd /app
          cp db/snapshot.csv db/accounts.csv
          number=$(cat db/snapshot.version)
          while [ -f "migrations/$(( number + 1 )).sh" ]; do
            number=$(( number + 1 ))
            bash "migrations/$number.sh" < db/accounts.csv > db/next.csv && mv db/next.csv db/accounts.csv
          done
          echo "schema at version $number"`,
        [`migrations/${version}.sh`]: lines(["# Drops the fax column.", "cut -d, -f1,2"]),
        "db/snapshot.version": lines([version]),
        "db/snapshot.csv": table(live),
        "db/accounts.csv": table(live),
      },
      unseen: { "replica.csv": table(hidden) },
      steps: [
        { command: "ls migrations db" },
        { command: "cat migrate.sh" },
        { command: `cat migrations/${version}.sh db/accounts.csv`, needs: [`${version}.sh`] },
        {
          command: `${migration(">=")}\nbash migrate.sh`,
          needs: [`${version}.sh`, "name,points"],
          slip: `${migration(">")}\nbash migrate.sh`,
        },
        { command: "cat db/accounts.csv" },
      ],
      check: "cat db/accounts.csv",
      tests: {
        applied: holds("db/accounts.csv", migrated(live)),
        "works-on-a-replica": prints(`bash ${path} < /tests/replica.csv`, migrated(hidden)),
      },
    };
  },
};
