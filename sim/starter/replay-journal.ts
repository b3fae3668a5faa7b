import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const replayJournal: Family = {
  name: "replay-journal",
  category: "recovery",
  difficulty: "medium",
  generate(draw) {
    const keys = draw.words(8).sort();
    const [put, remove] = draw.pick([
      ["STORE", "ERASE"],
      ["ASSIGN", "DISCARD"],
      ["UPSERT", "PURGE"],
    ] as const);
    const erased = draw.shuffled(keys).slice(0, 2);
    const state = new Map<string, number>();
    const store = (key: string): string => {
      state.set(key, draw.int(1, 999));
      return `${put} ${key} ${state.get(key)}`;
    };
    const checkpoint = keys.map((key) => store(key).slice(put.length + 1));
    const journal = draw.times(draw.int(6, 12), () => store(draw.pick(keys)));
    const replay = (rule: string): string =>
      `awk 'NR == FNR { value[$1] = $2; next } $1 == "${put}" { value[$2] = $3 } ${rule}END { for (key in value) print key, value[key] }' checkpoint.txt journal.txt | sort > state.txt`;
    return {
      instruction: text`
        A power cut emptied /app/state.txt, the counters of ${draw.project}. Rebuild it from /app/checkpoint.txt and the later
        operations in /app/journal.txt. Use the checkpoint's format, sorted by key.`,
      files: {
        "state.txt": "",
        "checkpoint.txt": lines(checkpoint),
        "journal.txt": lines([...journal, ...erased.map((key) => `${remove} ${key}`), store(erased[0] as string)]),
      },
      steps: [
        { command: "cat checkpoint.txt" },
        { command: "cat journal.txt" },
        { command: replay(`$1 == "${remove}" { delete value[$2] } `), needs: [put, remove], slip: replay("") },
        { command: "cat state.txt" },
      ],
      check: "cat state.txt",
      tests: {
        "state-rebuilt": holds(
          "state.txt",
          lines(keys.filter((key) => key !== erased[1]).map((key) => `${key} ${state.get(key)}`)),
        ),
      },
    };
  },
};
