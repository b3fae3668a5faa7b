import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const joinTables: Family = {
  name: "join-tables",
  category: "databases",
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
