import type { Draw } from "../tasks/draw.ts";
import type { ListedFamily } from "../tasks/family.ts";
import { chores, query } from "./chore.ts";

export const LINE_CHORES: readonly ListedFamily[] = chores("text-processing", {
  "first-lines": query("txt", (file, draw) => {
    const [rows, count] = [draw.words(8), draw.int(2, 4)];
    const ask = `the first ${count} lines of ${file}`;
    return { rows, ask, command: `head -n ${count} ${file}`, answer: rows.slice(0, count) };
  }),
  "last-entry": query("log", (file, draw) => {
    const rows = logRows(draw);
    return {
      rows,
      ask: `only the final line of the log ${file}`,
      command: `tail -n 1 ${file}`,
      answer: rows.slice(-1),
    };
  }),
  "numbered-line": query("txt", (file, draw) => {
    const [rows, at] = [draw.words(8), draw.int(3, 6)];
    const ask = `line number ${at} from ${file}, and no other,`;
    return { rows, ask, command: `sed -n ${at}p ${file}`, answer: rows.slice(at - 1, at) };
  }),
  "sort-words": query("txt", (file, draw) => {
    const rows = draw.words(7);
    return {
      rows,
      ask: `the words in ${file}, sorted alphabetically,`,
      command: `sort ${file}`,
      answer: rows.toSorted(),
    };
  }),
  "reverse-lines": query("txt", (file, draw) => {
    const rows = draw.words(7);
    const ask = `the lines of ${file} backwards, last line first,`;
    return { rows, ask, command: `tac ${file}`, answer: rows.toReversed() };
  }),
  "distinct-names": query("txt", (file, draw) => {
    const names = draw.words(4);
    const ask = `a sorted list of the names in ${file} without duplicates`;
    return { rows: draw.shuffled([...names, ...names]), ask, command: `sort -u ${file}`, answer: names.toSorted() };
  }),
  "error-lines": query("log", (file, draw) => {
    const rows = logRows(draw);
    const ask = `every line of ${file} that contains ERROR`;
    return { rows, ask, command: `grep ERROR ${file}`, answer: rows.filter((row) => row.includes("ERROR")) };
  }),
  "without-debug": query("log", (file, draw) => {
    const rows = logRows(draw);
    const ask = `a copy of ${file} that leaves out the DEBUG messages`;
    return { rows, ask, command: `grep -v DEBUG ${file}`, answer: rows.filter((row) => !row.includes("DEBUG")) };
  }),
  "any-case": query("txt", (file, draw) => {
    const todos = ["todo", "TODO", "Todo"].map((mark) => `${mark} ${draw.word()}`);
    const ask = `the lines of ${file} that mention todo, ignoring case,`;
    return { rows: [draw.word(), ...todos, draw.word()], ask, command: `grep -i todo ${file}`, answer: todos };
  }),
  "heading-lines": query("md", (file, draw) => {
    const headings = draw.words(3).map((word) => `# ${word}`);
    const rows = headings.flatMap((heading) => [heading, `See note #${draw.int(1, 9)}.`]);
    return {
      rows,
      ask: `the headings of ${file}, which start with #,`,
      command: `grep '^#' ${file}`,
      answer: headings,
    };
  }),
  "shout-text": query("txt", (file, draw) => {
    const rows = draw.words(4);
    const ask = `the text of ${file} converted to upper case`;
    return { rows, ask, command: `tr a-z A-Z < ${file}`, answer: rows.map((row) => row.toUpperCase()) };
  }),
  "skip-header": query("csv", (file, draw) => {
    const rows = draw.words(4).map((word) => `${word},${draw.int(1, 99)}`);
    const ask = `all rows of ${file} except the header row`;
    return { rows: ["name,size", ...rows], ask, command: `tail -n +2 ${file}`, answer: rows };
  }),
  "second-column": query("csv", (file, draw) => {
    const cities = draw.words(4);
    const rows = cities.map((city, at) => `${at + 1},${city},${draw.int(1, 99)}`);
    const ask = `the second column of the comma-separated file ${file}`;
    return { rows, ask, command: `cut -d, -f2 ${file}`, answer: cities };
  }),
  "account-names": query("passwd", (file, draw) => {
    const users = draw.words(4);
    const rows = users.map((user, at) => `${user}:x:${1000 + at}:/home/${user}`);
    const ask = `the user names, which stand before the first colon in ${file},`;
    return { rows, ask, command: `cut -d: -f1 ${file}`, answer: users };
  }),
  "short-hashes": query("txt", (file, draw) => {
    const rows = draw.times(4, () => draw.hex(20));
    const ask = `the first 7 characters of each hash in ${file}`;
    return { rows, ask, command: `cut -c1-7 ${file}`, answer: rows.map((row) => row.slice(0, 7)) };
  }),
  "setting-value": query("env", (file, draw) => {
    const port = draw.int(2000, 9000);
    const rows = [`HOST=${draw.word()}`, `PORT=${port}`, "MODE=fast"];
    const ask = `just the value that ${file} gives to PORT`;
    return { rows, ask, command: `grep PORT ${file} | cut -d= -f2`, answer: [port] };
  }),
  "decode-message": query("b64", (file, draw) => {
    const message = draw.words(2).join(" ");
    const ask = `the message that is base64-encoded in ${file}, decoded,`;
    return { rows: [btoa(`${message}\n`)], ask, command: `base64 -d ${file}`, answer: [message] };
  }),
  "encode-token": query("txt", (file, draw) => {
    const token = draw.word();
    const ask = `the base64 encoding of the contents of ${file}`;
    return { rows: [token], ask, command: `base64 ${file}`, answer: [btoa(`${token}\n`)] };
  }),
  "word-per-line": query("txt", (file, draw) => {
    const words = draw.words(5);
    const ask = `each space-separated word of ${file} on a line of its own`;
    return { rows: [words.join(" ")], ask, command: `tr ' ' '\\n' < ${file}`, answer: words };
  }),
  "leading-word": query("log", (file, draw) => {
    const rows = logRows(draw);
    const ask = `the first word of every line in ${file}`;
    return { rows, ask, command: `awk '{print $1}' ${file}`, answer: rows.map((row) => row.replace(/ .*/, "")) };
  }),
});

export function logRows(draw: Draw): string[] {
  const levels = ["INFO", "DEBUG", "WARN", "ERROR"].flatMap((level) => draw.times(draw.int(2, 4), () => level));
  return draw.shuffled(levels).map((level) => `${level} ${draw.word()} job ${draw.int(1, 99)}`);
}
