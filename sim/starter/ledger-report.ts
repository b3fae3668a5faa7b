import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

export const ledgerReport: Family = {
  name: "ledger-report",
  category: "bug-repair",
  difficulty: "hard",
  generate(draw) {
    const [reader, adder, printer] = [`lib/${draw.word()}.sh`, `lib/${draw.word()}.sh`, `lib/${draw.word()}.sh`];
    const [first, second] = [draw.word(), draw.word()];
    const ledger = (...rows: string[]): string => lines(["account,kind,cents", ...rows]);
    const euros = draw.int(11, 89);
    const report = (name: string, expected: string[]): string =>
      prints(`bash report.sh /tests/${name}.csv`, lines(expected));
    const skip = (from: number): string => `sed -i 's/tail -n +[0-9]/tail -n +${from}/' ${reader}`;
    const refund = (operator: string): string => `sed -i '/refund/s/] .*= /] ${operator} /' ${adder}`;
    const pad = (format: string): string => `sed -i 's/%d\\.%[0-9]*d/%d.${format}/' ${printer}`;
    return {
      instruction: text`
        "bash /app/report.sh FILE" should print each account of a ${draw.project} ledger with its sales minus its refunds,
        in euros with two decimals. For /app/sample.csv it does not give /app/sample.expected. There are three separate
        bugs in the code; fix them all.`,
      files: {
        "report.sh": text`
          #!/bin/bash
          source /app/${reader}
          source /app/${printer}
          entries "$1" | bash /app/${adder} | sort | while read -r account cents; do
            echo "$account $(euros "$cents")"
          done`,
        [reader]: lines(["# The rows below the header.", 'entries() { tail -n +3 "$1"; }']),
        [adder]: text`
          awk -F, '
            $2 == "sale" { balance[$1] += $3 }
            $2 == "refund" { balance[$1] += $3 }
            END { for (account in balance) print account, balance[account] }'`,
        [printer]: lines([`euros() { printf '%d.%d' $(( $1 / 100 )) $(( $1 % 100 )); }`]),
        "sample.csv": ledger("books,sale,1000", "books,sale,450", "games,sale,905", "games,refund,200"),
        "sample.expected": lines(["books 14.50", "games 7.05"]),
      },
      unseen: {
        "first-row.csv": ledger(`${first},sale,${euros}25`),
        "refunds.csv": ledger(`${second},sale,0`, `${second},sale,${euros}75`, `${second},refund,150`),
        "few-cents.csv": ledger(`${first},sale,0`, `${first},sale,${euros}03`),
      },
      steps: [
        { command: "bash report.sh sample.csv; cat sample.expected sample.csv" },
        { command: "cat report.sh" },
        { command: `cat ${reader}`, needs: [reader] },
        { command: skip(2), needs: ["tail -n +3"], slip: skip(4) },
        { command: `cat ${adder}`, needs: [adder] },
        {
          command: refund("-="),
          needs: ["balance[$1]"],
          slip: refund("="),
          error: `sed -i 's/balance[$1/-=/' ${adder}`,
        },
        { command: `cat ${printer}`, needs: [printer] },
        { command: pad("%02d"), needs: ["%d.%d"], slip: pad("%2d") },
        { command: "bash report.sh sample.csv" },
      ],
      check: "bash report.sh sample.csv; cat sample.expected",
      tests: {
        "first-row-counted": report("first-row", [`${first} ${euros}.25`]),
        "refunds-subtracted": report("refunds", [`${second} ${euros - 1}.25`]),
        "cents-padded": report("few-cents", [`${first} ${euros}.03`]),
      },
    };
  },
};
