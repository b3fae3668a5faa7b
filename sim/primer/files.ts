import type { ListedFamily } from "../tasks/family.ts";
import { lines, prints } from "../tasks/shell.ts";
import { chores, hasLines } from "./chore.ts";

const NOTE = ["Keep this line."];
const note = lines(NOTE);
const kept = (file: string): string => hasLines(file, NOTE);
const gone = (path: string): string => `[ ! -e ${path} ]`;
const notes = (...files: string[]): Record<string, string> => Object.fromEntries(files.map((file) => [file, note]));

export const FILE_CHORES: readonly ListedFamily[] = chores("file-operations", {
  "empty-file": (path) => ({
    instruction: `Create an empty file named ${path}.lock.`,
    command: `touch ${path}.lock`,
    tests: { empty: `[ -f ${path}.lock ] && [ ! -s ${path}.lock ]` },
  }),
  "nested-folders": (path, draw) => {
    const folder = `${path}/${draw.words(2).join("/")}`;
    return {
      instruction: `Make the directory ${folder}. Its parents do not exist yet.`,
      command: `mkdir -p ${folder}`,
      tests: { made: `[ -d ${folder} ]` },
    };
  },
  "backup-copy": (path) => ({
    instruction: `Make a backup copy of ${path}.conf called ${path}.bak.`,
    files: notes(`${path}.conf`),
    command: `cp ${path}.conf ${path}.bak`,
    tests: { copy: kept(`${path}.bak`), original: kept(`${path}.conf`) },
  }),
  "rename-file": (path) => ({
    instruction: `Rename ${path}.draft to ${path}.final.`,
    files: notes(`${path}.draft`),
    command: `mv ${path}.draft ${path}.final`,
    tests: { arrived: kept(`${path}.final`), left: gone(`${path}.draft`) },
  }),
  "delete-file": (path) => ({
    instruction: `The file ${path}.pid is stale. Delete it, and nothing else.`,
    files: notes(`${path}.pid`, `${path}.conf`),
    command: `rm ${path}.pid`,
    tests: { deleted: gone(`${path}.pid`), other: kept(`${path}.conf`) },
  }),
  "remove-tree": (path) => ({
    instruction: `Get rid of the folder ${path}-cache together with everything inside it.`,
    files: notes(`${path}-cache/a/one.bin`, `${path}-cache/two.bin`, `${path}.conf`),
    command: `rm -r ${path}-cache`,
    tests: { deleted: gone(`${path}-cache`), other: kept(`${path}.conf`) },
  }),
  "make-executable": (path) => ({
    instruction: `The script ${path}.sh cannot be run. Make it executable.`,
    files: { [`${path}.sh`]: lines(["echo ready"]) },
    command: `chmod +x ${path}.sh`,
    tests: { executable: `[ -x ${path}.sh ]`, same: hasLines(`${path}.sh`, ["echo ready"]) },
  }),
  "private-key": (path) => ({
    instruction: `Only the owner should read and write ${path}.key. Set its permissions to 600.`,
    files: notes(`${path}.key`),
    command: `chmod 600 ${path}.key`,
    tests: { mode: prints(`stat -c %a ${path}.key`, 600), same: kept(`${path}.key`) },
  }),
  "symbolic-link": (path) => ({
    instruction: `Add a symbolic link /app/current that points to ${path}.cfg.`,
    files: notes(`${path}.cfg`),
    command: `ln -s ${path}.cfg /app/current`,
    tests: { link: "[ -L /app/current ]", target: kept("/app/current") },
  }),
  "copy-tree": (path) => ({
    instruction: `Duplicate the whole directory ${path} as /app/mirror.`,
    files: notes(`${path}/one.txt`, `${path}/deep/two.txt`),
    command: `cp -r ${path} /app/mirror`,
    tests: { top: kept("/app/mirror/one.txt"), deep: kept("/app/mirror/deep/two.txt"), same: kept(`${path}/one.txt`) },
  }),
  "file-away": (path) => ({
    instruction: `Move ${path}.pdf into /app/archive, a folder that you must create first.`,
    files: notes(`${path}.pdf`),
    command: `mkdir /app/archive && mv ${path}.pdf /app/archive/`,
    tests: { arrived: kept("/app/archive/*.pdf"), left: gone(`${path}.pdf`) },
  }),
  "delete-by-suffix": (path) => ({
    instruction: `Remove all .tmp files in ${path} but keep the other files.`,
    files: notes(`${path}/a.tmp`, `${path}/b.tmp`, `${path}/c.txt`),
    command: `rm ${path}/*.tmp`,
    tests: { left: prints(`ls ${path}`, "c.txt") },
  }),
  "empty-log": (path) => ({
    instruction: `${path}.log has grown too big. Empty it without deleting the file.`,
    files: notes(`${path}.log`),
    command: `: > ${path}.log`,
    tests: { empty: `[ -f ${path}.log ] && [ ! -s ${path}.log ]` },
  }),
  "greeting-file": (path, draw) => {
    const greeting = `hello ${draw.word()}`;
    return {
      instruction: `Save the text "${greeting}" in a new file, ${path}.txt.`,
      command: `echo "${greeting}" > ${path}.txt`,
      tests: { text: hasLines(`${path}.txt`, [greeting]) },
    };
  },
  "list-folder": (path, draw) => {
    const names = draw.words(3).sort();
    return {
      instruction: `List the names of the files in ${path}, one per line, in /app/listing.txt.`,
      files: notes(...names.map((name) => `${path}/${name}`)),
      command: `ls ${path} > /app/listing.txt`,
      tests: { names: hasLines("/app/listing.txt", names) },
    };
  },
  "count-files": (path, draw) => {
    const names = draw.words(draw.int(3, 9));
    return {
      instruction: `How many files does the folder ${path} hold? Put just the number in /app/total.txt.`,
      files: notes(...names.map((name) => `${path}/${name}.dat`)),
      command: `ls ${path} | wc -l > /app/total.txt`,
      tests: { count: hasLines("/app/total.txt", [names.length]) },
    };
  },
  "locate-file": (path, draw) => {
    const file = `${path}/${draw.words(2).join("/")}/secret.pem`;
    return {
      instruction: `Find secret.pem somewhere below ${path} and store its full path in /app/where.txt.`,
      files: notes(file, `${path}/public.pem`),
      command: `find ${path} -name secret.pem > /app/where.txt`,
      tests: { path: hasLines("/app/where.txt", [file]) },
    };
  },
  "join-two": (path, draw) => {
    const [head, body] = [draw.words(2), draw.words(3)];
    return {
      instruction: `Concatenate ${path}.head and ${path}.body, in that order, into /app/whole.txt.`,
      files: { [`${path}.head`]: lines(head), [`${path}.body`]: lines(body) },
      command: `cat ${path}.head ${path}.body > /app/whole.txt`,
      tests: { joined: hasLines("/app/whole.txt", [...head, ...body]) },
    };
  },
  "gather-images": (path) => ({
    instruction: `Copy every .png file from ${path} to the existing directory /app/gallery.`,
    files: notes(`${path}/a.png`, `${path}/b.png`, `${path}/c.txt`, "/app/gallery/z.png"),
    command: `cp ${path}/*.png /app/gallery/`,
    tests: { copied: prints("ls /app/gallery", "a.png\nb.png\nz.png"), same: kept(`${path}/a.png`) },
  }),
  "capture-output": (path, draw) => {
    const [a, b] = [draw.int(11, 99), draw.int(11, 99)];
    return {
      instruction: `Run the bash script ${path}.sh and capture what it prints in /app/run.log.`,
      files: { [`${path}.sh`]: lines(["#!/bin/bash", `echo "built $((${a} * ${b}))"`]) },
      command: `bash ${path}.sh > /app/run.log`,
      tests: { output: hasLines("/app/run.log", [`built ${a * b}`]) },
    };
  },
});
