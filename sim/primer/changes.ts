import type { Draw } from "../tasks/draw.ts";
import type { ListedFamily } from "../tasks/family.ts";
import { type Change, change, chores } from "./chore.ts";

export const CHANGE_CHORES: readonly ListedFamily[] = chores("file-editing", {
  "append-line": change("txt", (file, draw) => {
    const [rows, item] = [draw.words(3), draw.word()];
    const instruction = `Append the line "${item}" to the shopping list ${file}.`;
    return { rows, instruction, command: `echo ${item} >> ${file}`, after: [...rows, item] };
  }),
  "insert-title": change("txt", (file, draw) => {
    const rows = draw.words(3);
    const instruction = `Insert a new first line, DRAFT, at the top of ${file}.`;
    return { rows, instruction, command: `sed -i '1i DRAFT' ${file}`, after: ["DRAFT", ...rows] };
  }),
  "replace-contents": change("status", (file, draw) => ({
    rows: draw.words(3),
    instruction: `Overwrite ${file} so that it contains only the word done.`,
    command: `echo done > ${file}`,
    after: ["done"],
  })),
  "sort-in-place": change("txt", (file, draw) => {
    const rows = draw.words(7).sort().reverse();
    const instruction = `Sort the lines of ${file} from a to z, saving them in the same file.`;
    return {
      rows,
      instruction,
      command: `sort ${file} > /tmp/sorted && mv /tmp/sorted ${file}`,
      after: rows.toSorted(),
    };
  }),
  "fix-typo": substitution("md", /teh/g, "the", (file, draw) => ({
    rows: draw.words(3).map((word) => `teh ${word} and teh rest`),
    instruction: `Fix the typo in ${file}: every "teh" should be "the".`,
  })),
  "new-host": substitution("ini", /localhost/g, "db1", (file, draw) => ({
    rows: [`name=${draw.word()}`, "host=localhost", "backup=localhost"],
    instruction: `The database has moved. Replace localhost with db1 throughout ${file}.`,
  })),
  "debug-off": substitution("conf", /debug=true/, "debug=false", (file, draw) => ({
    rows: [`name=${draw.word()}`, "debug=true", "cache=true"],
    instruction: `In ${file}, change debug=true to debug=false.`,
  })),
  "bump-version": substitution("yml", /1\.4\.0/, "1.5.0", (file, draw) => ({
    rows: [`name: ${draw.word()}`, "version: 1.4.0"],
    instruction: `Bump the version that ${file} declares from 1.4.0 to 1.5.0.`,
  })),
  "secure-links": substitution("html", /http:/g, "https:", (file, draw) => ({
    rows: draw.words(3).map((word) => `<a href="http://${word}.example">${word}</a>`),
    instruction: `Make all the links of the page ${file} use https instead of http.`,
  })),
  "other-delimiter": substitution("csv", /;/g, ",", (file, draw) => ({
    rows: draw.times(3, () => draw.words(3).join(";")),
    instruction: `${file} uses semicolons between fields. Turn them into commas.`,
  })),
  "bullet-points": substitution("md", /^/, "- ", (file, draw) => ({
    rows: draw.words(4),
    instruction: `Put "- " at the start of each line of ${file}.`,
  })),
  "end-statements": substitution("sql", /$/, ";", (file, draw) => ({
    rows: draw.words(3).map((word) => `DROP TABLE ${word}`),
    instruction: `Each statement in ${file} lacks its semicolon. Add one to the end of every line.`,
  })),
  "trailing-spaces": substitution("txt", / +$/, "", (file, draw) => ({
    rows: draw.words(4).map((word) => `a ${word}${" ".repeat(draw.int(1, 3))}`),
    instruction: `Strip the trailing spaces from ${file}.`,
  })),
  "mask-digits": substitution("txt", /[0-9]/g, "X", (file, draw) => ({
    rows: draw.words(3).map((word) => `${word} ${draw.int(1000, 9999)}`),
    instruction: `Hide the PINs in ${file} by changing each digit into an X.`,
  })),
  "drop-quotes": substitution("csv", /"/g, "", (file, draw) => ({
    rows: draw.words(3).map((word) => `"${word}","${draw.int(1, 99)}"`),
    instruction: `Take all double quote characters out of ${file}.`,
  })),
  "enable-option": substitution("conf", /^#gzip/, "gzip", (file, draw) => ({
    rows: [`#${draw.word()} on`, "#gzip on", "port 80"],
    instruction: `Uncomment the line "#gzip on" in ${file}. Other comments stay.`,
  })),
  "blank-lines": deletion("txt", /^$/, (file, draw) => ({
    rows: draw.words(3).flatMap((word) => ["", word]),
    instruction: `Delete the blank lines of ${file}, editing it in place.`,
  })),
  "strip-comments": deletion("cfg", /^#/, (file, draw) => ({
    rows: draw.words(3).flatMap((word) => [`# about ${word}`, `${word}=1`]),
    instruction: `Clean up ${file} by removing the lines that begin with #.`,
  })),
  "revoke-guest": deletion("acl", /guest/, (file, draw) => ({
    rows: draw.shuffled([...draw.words(3), "guest"]).map((user) => `${user} read`),
    instruction: `The user guest has lost access. Erase that user's line from ${file}.`,
  })),
  "drop-footer": change("txt", (file, draw) => {
    const rows = draw.words(5);
    const instruction = `Cut the last line off the report ${file}.`;
    return { rows, instruction, command: `sed -i '$d' ${file}`, after: rows.slice(0, -1) };
  }),
});

type Before = (file: string, draw: Draw) => Pick<Change, "rows" | "instruction">;

function substitution(extension: string, pattern: RegExp, text: string, make: Before): ReturnType<typeof change> {
  return change(extension, (file, draw) => {
    const { rows, instruction } = make(file, draw);
    const command = `sed -i -E 's/${pattern.source}/${text}/${pattern.flags}' ${file}`;
    return { rows, instruction, command, after: rows.map((row) => String(row).replace(pattern, text)) };
  });
}

function deletion(extension: string, pattern: RegExp, make: Before): ReturnType<typeof change> {
  return change(extension, (file, draw) => {
    const { rows, instruction } = make(file, draw);
    const after = rows.filter((row) => !pattern.test(String(row)));
    return { rows, instruction, command: `sed -i -E '/${pattern.source}/d' ${file}`, after };
  });
}
