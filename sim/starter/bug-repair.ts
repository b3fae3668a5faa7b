import type { Family } from "../tasks/family.ts";
import { lines, prints, text } from "../tasks/shell.ts";

const boundaryCase: Family = {
  name: "boundary-case",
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

const ledgerReport: Family = {
  name: "ledger-report",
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

const pageCount: Family = {
  name: "page-count",
  difficulty: "medium",
  generate(draw) {
    const size = draw.int(6, 40);
    const variable = `${draw.word()}_per_page`;
    const count = (formula: string): string => `sed -i 's|^pages=.*|pages=$(( ${formula} ))|' pages.sh`;
    const pages = (items: number): string => prints(`bash pages.sh ${items}`, Math.ceil(items / size));
    return {
      instruction: text`
        Bug report for ${draw.project}: the last items of the catalogue are unreachable. "bash /app/pages.sh ${size + 1}"
        should print 2, the pages needed for that many items, but prints 1. Fix the script for every item count.`,
      files: {
        "pages.sh": text`
          #!/bin/bash
          # Usage: pages.sh ITEMS. An empty catalogue has no pages.
          ${variable}=${size}
          items=$1
          pages=$(( items / ${variable} ))
          echo "$pages"`,
      },
      steps: [
        { command: "cat pages.sh" },
        {
          command: count(`(items + ${variable} - 1) / ${variable}`),
          needs: [variable],
          slip: count(`items / ${variable} + 1`),
          error: "sed -i 's/items / /(items + 1) / /' pages.sh",
        },
        { command: `bash pages.sh ${size + 1}` },
      ],
      check: `bash pages.sh 0; bash pages.sh ${size}; bash pages.sh ${size + 1}`,
      tests: { "partial-page": pages(size * draw.int(2, 9) + 3), "full-pages": pages(size * 4), empty: pages(0) },
    };
  },
};

export const BUG_REPAIR: readonly Family[] = [boundaryCase, ledgerReport, pageCount];
