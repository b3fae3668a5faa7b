import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const missingIndex: Family = {
  name: "missing-index",
  category: "databases",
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
