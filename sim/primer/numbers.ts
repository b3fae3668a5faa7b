import { sum } from "../../kernel/support/collections.ts";
import type { Draw } from "../tasks/draw.ts";
import type { ListedFamily } from "../tasks/family.ts";
import { chores, hasLines, query } from "./chore.ts";
import { logRows } from "./lines.ts";

export const NUMBER_CHORES: readonly ListedFamily[] = chores("data-processing", {
  "line-count": query("txt", (file, draw) => {
    const rows = draw.words(draw.int(5, 19));
    const ask = `the number of lines in ${file}, with nothing else,`;
    return { rows, ask, command: `wc -l < ${file}`, answer: [rows.length] };
  }),
  "word-count": query("md", (file, draw) => {
    const words = draw.words(draw.int(7, 19));
    const ask = `how many words the essay ${file} has, as a bare number,`;
    const rows = [words.slice(0, 4).join(" "), words.slice(4).join(" ")];
    return { rows, ask, command: `wc -w < ${file}`, answer: [words.length] };
  }),
  "byte-size": query("dat", (file, draw) => {
    const content = draw.hex(draw.int(30, 90));
    const ask = `the size in bytes of ${file}, digits only,`;
    return { rows: [content], ask, command: `stat -c %s ${file}`, answer: [content.length + 1] };
  }),
  "warning-count": query("log", (file, draw) => {
    const rows = logRows(draw);
    const ask = `a count of the WARN entries in ${file}`;
    return { rows, ask, command: `grep -c WARN ${file}`, answer: [rows.filter((row) => row.includes("WARN")).length] };
  }),
  "distinct-count": query("txt", (file, draw) => {
    const visitors = draw.words(draw.int(3, 8));
    const ask = `how many different visitors appear in ${file}, one name a line,`;
    const rows = draw.shuffled([...visitors, ...visitors.slice(1)]);
    return { rows, ask, command: `sort -u ${file} | wc -l`, answer: [visitors.length] };
  }),
  "sum-numbers": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `the sum of the numbers listed in ${file}`;
    return { rows, ask, command: `awk '{s += $1} END {print s}' ${file}`, answer: [sum(rows)] };
  }),
  "highest-score": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `the highest score found in ${file}, which has one on each line,`;
    return { rows, ask, command: `sort -n ${file} | tail -n 1`, answer: [Math.max(...rows)] };
  }),
  "lowest-price": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `the smallest of the prices in the list ${file}`;
    return { rows, ask, command: `sort -n ${file} | head -n 1`, answer: [Math.min(...rows)] };
  }),
  "numeric-order": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `the values of ${file} in ascending numeric order`;
    return { rows, ask, command: `sort -n ${file}`, answer: rows.toSorted((a, b) => a - b) };
  }),
  "top-three": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `the three largest numbers of ${file}, biggest first,`;
    return { rows, ask, command: `sort -rn ${file} | head -n 3`, answer: rows.toSorted((a, b) => b - a).slice(0, 3) };
  }),
  "over-limit": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `those readings in ${file} that are greater than 99`;
    return { rows, ask, command: `awk '$1 > 99' ${file}`, answer: rows.filter((value) => value > 99) };
  }),
  "double-values": query("txt", (file, draw) => {
    const rows = numbers(draw);
    const ask = `each amount in ${file} multiplied by two`;
    return { rows, ask, command: `awk '{print $1 * 2}' ${file}`, answer: rows.map((value) => value * 2) };
  }),
  "column-total": query("csv", (file, draw) => {
    const sales = numbers(draw);
    const ask = `the total of column 2 of ${file}, a CSV file with no header,`;
    const rows = sales.map((sale) => `${draw.word()},${sale}`);
    return { rows, ask, command: `awk -F, '{s += $2} END {print s}' ${file}`, answer: [sum(sales)] };
  }),
  "repeated-id": query("txt", (file, draw) => {
    const ids = numbers(draw);
    const ask = `the one id that occurs twice in ${file}`;
    return { rows: [...ids, ...ids.slice(1, 2)], ask, command: `sort ${file} | uniq -d`, answer: ids.slice(1, 2) };
  }),
  "only-digits": query("txt", (file, draw) => {
    const order = draw.int(10_000, 99_999);
    const ask = `the order number, the only digits in the letter ${file},`;
    return { rows: [`Your order ${order} has shipped.`], ask, command: `grep -oE '[0-9]+' ${file}`, answer: [order] };
  }),
  "match-position": query("txt", (file, draw) => {
    const [rows, at] = [draw.words(9), draw.int(3, 8)];
    const ask = `the line number at which MARK stands in ${file}`;
    return { rows: rows.with(at - 1, "MARK"), ask, command: `grep -n MARK ${file} | cut -d: -f1`, answer: [at] };
  }),
  "count-up": (path, draw) => {
    const last = draw.int(12, 30);
    return {
      instruction: `Fill ${path}.txt with the integers from 1 to ${last}, one per line.`,
      command: `seq ${last} > ${path}.txt`,
      tests: {
        numbers: hasLines(
          `${path}.txt`,
          draw.times(last, (at) => at + 1),
        ),
      },
    };
  },
  "multiply-two": (path, draw) => {
    const [a, b] = [draw.int(101, 999), draw.int(101, 999)];
    return {
      instruction: `Compute ${a} times ${b} and leave the product in ${path}.txt.`,
      command: `echo $((${a} * ${b})) > ${path}.txt`,
      tests: { product: hasLines(`${path}.txt`, [a * b]) },
    };
  },
  "numbered-files": (path, draw) => {
    const parts = draw.times(draw.int(3, 5), (at) => `${path}.part${at + 1}`);
    return {
      instruction: `Create the ${parts.length} files ${parts[0]} to ${parts.at(-1)}.`,
      command: `touch ${parts.join(" ")}`,
      tests: { made: parts.map((part) => `[ -f ${part} ]`).join(" && ") },
    };
  },
  "next-build": (path, draw) => {
    const build = draw.int(100, 900);
    return {
      instruction: `${path}.build holds a build number. Increase it by one.`,
      files: { [`${path}.build`]: `${build}\n` },
      command: `echo $(($(cat ${path}.build) + 1)) > ${path}.build`,
      tests: { increased: hasLines(`${path}.build`, [build + 1]) },
    };
  },
});

/** Distinct numbers of one to three digits, so that their order as text is not their order as numbers. */
function numbers(draw: Draw): number[] {
  const [ones, tens, hundreds] = [draw.int(5, 8), draw.int(20, 80), draw.int(100, 400)];
  return [tens, ones + 1, ...draw.shuffled([ones, hundreds, hundreds + draw.int(1, 50)]), tens + draw.int(1, 9)];
}
