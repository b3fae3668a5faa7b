import { hash } from "node:crypto";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

const joinParts: Family = {
  name: "join-parts",
  difficulty: "easy",
  generate(draw) {
    const name = draw.word();
    const parts = draw.times(draw.int(3, 6), () => lines(draw.times(2, () => `${draw.word()} ${draw.hex(6)}`)));
    return {
      instruction: text`
        A document of ${draw.project} survives only as numbered pieces in /app/pieces.
        Concatenate all the pieces, in order, into /app/${name}.txt.`,
      files: Object.fromEntries(parts.map((part, at) => [`pieces/part${at + 1}`, part])),
      steps: [
        { command: "ls pieces" },
        {
          command: `cat pieces/* > ${name}.txt`,
          slip: `for piece in pieces/*; do cat "$piece" > ${name}.txt; done`,
          error: `cat pieces/*.txt`,
        },
      ],
      check: `cat ${name}.txt`,
      tests: { "whole-document": holds(`${name}.txt`, parts.join("")) },
    };
  },
};

const replayJournal: Family = {
  name: "replay-journal",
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

const restoreSnapshot: Family = {
  name: "restore-snapshot",
  difficulty: "hard",
  generate(draw) {
    const name = `${draw.word()}.csv`;
    const [newest, intact, oldest] = draw.times(3, () => draw.hex(10)) as [string, string, string];
    const rows = draw.words(5).map((word) => `${word},${draw.int(100, 999)}`);
    const object = (count: number): string => lines([Buffer.from(lines(rows.slice(0, count))).toString("base64")]);
    const folders = draw.words(5);
    const restore = (id: string): string => `base64 -d vault/${id} > ${name}`;
    return {
      instruction: text`
        Someone deleted /app/${name} from ${draw.project}. /app/catalog.txt lists what the backup tool saved, and /app/vault holds
        what is left of it. Bring back the most recent version whose backup is undamaged. /app/RESTORE.md explains the format.`,
      files: {
        "RESTORE.md": text`
          A catalog line names a path and its objects, newest first. Objects are base64.
          Check them with sha256sum -c SUMS, in the vault.`,
        "catalog.txt": draw.bury(
          () => `/app/${name} objects ${newest} ${intact} ${oldest}`,
          (at) => `/srv/${draw.pick(folders)}/sheet-${at}.csv objects ${draw.hex(10)} ${draw.hex(10)}`,
        ),
        [`vault/${newest}`]: lines([object(5).slice(0, 20)]),
        [`vault/${intact}`]: object(4),
        [`vault/${oldest}`]: object(2),
        "vault/SUMS": lines(
          Object.entries({ [newest]: 5, [intact]: 4, [oldest]: 2 })
            .map(([id, count]) => `${hash("sha256", object(count))}  ${id}`)
            .sort(),
        ),
      },
      steps: [
        { command: "cat RESTORE.md" },
        { command: "cat catalog.txt" },
        { command: "ls vault" },
        { command: "(cd vault && sha256sum -c SUMS)", needs: ["sha256sum -c SUMS"], error: "sha256sum -c SUMS" },
        {
          command: restore(intact),
          needs: [`${newest} ${intact}`, `${intact}: OK`, "base64"],
          slip: restore(newest),
          error: `tar -xf vault/${intact}.tar`,
        },
        { command: `cat ${name}` },
      ],
      check: `cat ${name}`,
      tests: { "latest-intact-version": holds(name, lines(rows.slice(0, 4))) },
    };
  },
};

export const RECOVERY: readonly Family[] = [joinParts, replayJournal, restoreSnapshot];
