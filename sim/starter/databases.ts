import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text, writes } from "../tasks/shell.ts";

const addColumn: Family = {
  name: "add-column",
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

const joinTables: Family = {
  name: "join-tables",
  difficulty: "medium",
  generate(draw) {
    const members = draw.words(7).map((name, at) => ({ id: 11 + at, name }));
    const [idle, lapsed, active] = [members.slice(0, 2), members.slice(2, 4), members.slice(4)];
    const year = draw.int(2019, 2025);
    const loan = (id: number, when: number): string => `B${draw.int(100, 999)}\t${id}\t${when}-0${draw.int(1, 9)}-15`;
    const loans = [
      ...[...lapsed, ...active].map(({ id }) => loan(id, year - 1)),
      ...active.map(({ id }) => loan(id, year)),
    ];
    const query = (filter: string): string =>
      `awk -F'\\t' 'NR == FNR { ${filter}borrowed[$2] = 1; next } FNR > 1 && !($1 in borrowed) { print $2 }' db/loans.tsv db/members.tsv | sort > inactive.txt`;
    return {
      instruction: text`
        /app/db holds the tables of the ${draw.project} library. Which members borrowed nothing during ${year}?
        Write their names to /app/inactive.txt, one per line, in alphabetical order.`,
      files: {
        "db/members.tsv": lines(["id\tname", ...draw.shuffled(members).map(({ id, name }) => `${id}\t${name}`)]),
        "db/loans.tsv": lines(["book\tmember_id\tlent_on", ...draw.shuffled(loans)]),
      },
      steps: [
        { command: "ls db" },
        {
          command: "head -4 db/members.tsv db/loans.tsv",
          needs: ["loans.tsv"],
          error: "psql -c 'select * from loans'",
        },
        { command: query(`if ($3 ~ /^${year}/) `), needs: ["member_id", "lent_on"], slip: query("") },
        { command: "cat inactive.txt" },
      ],
      check: "cat inactive.txt",
      tests: { "inactive-members": holds("inactive.txt", lines([...idle, ...lapsed].map(({ name }) => name).sort())) },
    };
  },
};

const missingIndex: Family = {
  name: "missing-index",
  difficulty: "medium",
  generate(draw) {
    const tables = draw.words(4).map((name) => `${name}_events`);
    const columns = draw.words(3).map((name) => `${name}_ref`);
    const [table, column] = [draw.pick(tables), draw.pick(columns)];
    const existing = `CREATE INDEX ${tables[0]}_created ON ${tables[0]} (created);`;
    const index = (on: string): string =>
      `sed -i '/_lookup ON/d' indexes.sql; echo 'CREATE INDEX ${table}_lookup ON ${table} (${on});' >> indexes.sql`;
    const statements = "tr -d ' \\n' < indexes.sql | tr ';' '\\n'";
    return {
      instruction: text`
        One query of ${draw.project} reads a whole table, as the plans in /app/queries.log reveal. Append to /app/indexes.sql
        a single index on just the column that this query filters by. Keep the index that is there.`,
      files: {
        "queries.log": draw.bury(
          () =>
            `${draw.int(2000, 9000)} ms  seq scan    SELECT * FROM ${table} WHERE ${column} = ${draw.int(1, 9999)} ORDER BY created`,
          () => `${draw.int(1, 9)} ms  index scan  SELECT * FROM ${draw.pick(tables)} WHERE id = ${draw.int(1, 99999)}`,
        ),
        "schema.sql": lines(
          tables.map(
            (name) => `CREATE TABLE ${name} (id int PRIMARY KEY, ${columns.join(" int, ")} int, created date);`,
          ),
        ),
        "indexes.sql": lines([existing]),
      },
      steps: [
        { command: "cat schema.sql indexes.sql" },
        { command: "cat queries.log" },
        { command: index(column), needs: [`${table} WHERE ${column}`], slip: index("created") },
      ],
      check: "cat indexes.sql",
      tests: {
        "query-covered": `${statements} | grep -i '^CREATEINDEX.*ON${table}(${column})$'`,
        "one-index-added": `grep -F '${existing}' indexes.sql && ${prints(`${statements} | grep -ci '^CREATEINDEX'`, 2)}`,
      },
    };
  },
};

export const DATABASES: readonly Family[] = [addColumn, joinTables, missingIndex];
