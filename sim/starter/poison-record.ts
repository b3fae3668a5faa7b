import type { Family } from "../tasks/family.ts";
import { holds, printsLong, text } from "../tasks/shell.ts";

export const poisonRecord: Family = {
  name: "poison-record",
  category: "debugging",
  difficulty: "medium",
  generate(draw) {
    const [thousands, rest] = [draw.int(2, 9), draw.int(100, 999)];
    const invoice = `INV-${draw.hex(8)}`;
    const payers = draw.words(6);
    const feed = draw.bury(
      () => `${invoice};${draw.pick(payers)} trading company;${thousands},${rest}`,
      () => `INV-${draw.hex(8)};${draw.pick(payers)} trading company;${draw.int(100, 9999)}`,
      draw.int(10_000, 14_000),
    );
    const importer = text`
      #!/bin/bash
      awk -F';' '
        $3 ~ /^[0-9]+$/ { total += $3; print "booked " $1 " for " $2 ": " $3; next }
        { print "skipped " $1 ", amount unreadable: " $3 }
        END { print "total " total }' /app/feed.txt`;
    const correct = (amount: string): string => `sed -i '/^${invoice}/s/[0-9,]*$/${amount}/' feed.txt`;
    return {
      instruction: text`
        The total that "bash /app/import.sh" prints for ${draw.project} is a few thousand short of the bank statement.
        The importer is right and must stay as it is. Find the record of /app/feed.txt that is to blame and correct how
        it is written.`,
      files: { "import.sh": importer, "feed.txt": feed },
      steps: [
        { command: "bash import.sh" },
        { command: `grep ${invoice} feed.txt`, needs: [invoice] },
        { command: correct(`${thousands}${rest}`), needs: [invoice, `${thousands},${rest}`], slip: correct(`${rest}`) },
      ],
      check: "bash import.sh | grep -v '^booked'",
      tests: {
        "only-the-record-corrected": printsLong(
          "cat feed.txt",
          feed.replace(`${thousands},${rest}`, `${thousands}${rest}`),
        ),
        "importer-kept": holds("import.sh", importer),
      },
    };
  },
};
