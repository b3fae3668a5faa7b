import type { Family } from "../tasks/family.ts";
import { lines, printsLong, text } from "../tasks/shell.ts";

export const messagePlaceholder: Family = {
  name: "message-placeholder",
  category: "text-formats",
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
