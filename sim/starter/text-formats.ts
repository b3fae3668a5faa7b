import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, printsLong, text, writes } from "../tasks/shell.ts";

type Part = [name: string, count: number | null];

const jsonLines: Family = {
  name: "json-lines",
  difficulty: "medium",
  generate(draw) {
    const [label, count] = [draw.pick(["title", "part", "label"]), draw.pick(["stock", "quantity", "left"])];
    const separator = draw.pick([";", ":", "="]);
    const counted = (): Part => [`${draw.word()} pipe`, draw.int(0, 500)];
    const uncounted = (): Part => [`${draw.word()} valve`, null];
    const [plain, gaps] = [draw.times(3, counted), [uncounted(), counted()]];
    const listing = (parts: Part[]): string => lines(parts.map((part) => part.join(separator)));
    const converts = (name: string, parts: Part[]): string =>
      prints(
        `bash convert.sh /tests/${name}.txt`,
        lines(parts.map(([part, left]) => JSON.stringify({ [label]: part, [count]: left }))),
      );
    const converter = (value: string): string =>
      writes(
        "convert.sh",
        text`
          #!/bin/bash
          while IFS='${separator}' read -r name count; do
            printf '{"${label}":"%s","${count}":%s}\n' "$name" "${value}"
          done < "$1"`,
      );
    return {
      instruction: text`
        The ${draw.project} warehouse exports lists like /app/export.txt. Write a script, run as "bash /app/convert.sh FILE",
        that prints one JSON object per row, with no spaces between tokens: first the string "${label}", then the number
        "${count}", which is null where the row has none.`,
      files: { "export.txt": listing([counted(), uncounted(), counted()]) },
      unseen: { "plain.txt": listing(plain), "gaps.txt": listing(gaps) },
      steps: [
        { command: "cat export.txt" },
        { command: converter("${count:-null}"), needs: [`pipe${separator}`], slip: converter("$count") },
        { command: "bash convert.sh export.txt", error: "./convert export.txt" },
      ],
      check: "bash convert.sh export.txt",
      tests: { "counted-rows": converts("plain", plain), "missing-counts": converts("gaps", gaps) },
    };
  },
};

const messagePlaceholder: Family = {
  name: "message-placeholder",
  difficulty: "medium",
  generate(draw) {
    const screens = draw.words(6);
    const key = `${draw.pick(screens)}.notice_${draw.hex(5)}`;
    const [english, german] = draw.pick([
      ["count", "anzahl"],
      ["total", "summe"],
      ["size", "umfang"],
    ] as const);
    const phrases = ["Bitte warten Sie, {user}", "Gespeichert am {date}", "Willkommen, {user}", "Gesendet am {date}"];
    const catalogue = draw.bury(
      () => `${key} = Noch offen: {${german}}`,
      (at) => `${draw.pick(screens)}.message_${at} = ${draw.pick(phrases)}`,
    );
    const restore = (placeholder: string): string =>
      `sed -i '/^${key} /s/offen: .*/offen: ${placeholder}/' de.properties`;
    return {
      instruction: text`
        A German screen of ${draw.project} shows raw curly braces, because a translator also translated the name of a placeholder.
        Correct that one message in /app/de.properties. /app/placeholders.txt says which names the program fills in.`,
      files: {
        "de.properties": catalogue,
        "placeholders.txt": lines(["message_*: {user} or {date}", `notice_*: {${english}}`, "banner_*: {version}"]),
      },
      steps: [
        { command: "cat placeholders.txt" },
        { command: "cat de.properties" },
        { command: restore(`{${english}}`), needs: [key, `{${english}}`], slip: restore(english) },
      ],
      check: "grep -v -e '{user}' -e '{date}' de.properties",
      tests: {
        "placeholder-restored": `grep -xF '${key} = Noch offen: {${english}}' de.properties`,
        "others-kept": printsLong(
          `grep -v '^${key} ' de.properties`,
          catalogue.replace(`${key} = Noch offen: {${german}}\n`, ""),
        ),
      },
    };
  },
};

const upperCase: Family = {
  name: "upper-case",
  difficulty: "easy",
  generate(draw) {
    const sign = lines(draw.times(draw.int(3, 5), () => `${draw.words(2).join(" ")} room ${draw.int(1, 40)}`));
    const output = draw.pick(["upper.txt", "capitals.txt", "print.txt"]);
    return {
      instruction: text`
        The door signs of ${draw.project} are printed in capitals.
        Convert the text of /app/signs.txt to upper case and save it as /app/${output}.`,
      files: { "signs.txt": sign },
      steps: [
        { command: "cat signs.txt" },
        {
          command: `tr a-z A-Z < signs.txt > ${output}`,
          slip: `tr A-Z a-z < signs.txt > ${output}`,
          error: `tr a-z A-Z < sign.txt > ${output}`,
        },
      ],
      check: `cat ${output}`,
      tests: { capitals: holds(output, sign.toUpperCase()) },
    };
  },
};

export const TEXT_FORMATS: readonly Family[] = [jsonLines, messagePlaceholder, upperCase];
