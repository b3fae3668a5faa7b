import type { Draw } from "../tasks/draw.ts";
import type { Draft, ListedFamily } from "../tasks/family.ts";
import { lines, prints } from "../tasks/shell.ts";

/** A task that one command solves. Its instruction holds the project's name, which makes it unique. */
export interface Chore extends Pick<Draft, "instruction" | "tests"> {
  files?: Draft["files"];
  command: string;
}

/** A question about the lines of one file. */
export interface Query {
  rows: readonly (string | number)[];
  /** What to find, as it follows "Write". */
  ask: string;
  /** Prints the answer. */
  command: string;
  answer: readonly (string | number)[];
}

/** A change to the lines of one file. */
export interface Change {
  rows: readonly (string | number)[];
  instruction: string;
  command: string;
  after: readonly (string | number)[];
}

/** Families by name. Each is given a path in /app without an extension. */
export function chores(category: string, makers: Record<string, (path: string, draw: Draw) => Chore>): ListedFamily[] {
  return Object.entries(makers).map(([name, make]) => ({
    name,
    category,
    difficulty: "easy",
    generate(draw) {
      const { instruction, files = {}, command, tests } = make(`/app/${draw.project}`, draw);
      const below = Object.entries(files).map(([path, content]) => [path.slice("/app/".length), content]);
      return {
        instruction: lines([instruction]),
        files: { "README.md": lines([`The files of ${draw.project}.`]), ...Object.fromEntries(below) },
        steps: [{ command }],
        check: "ls -R",
        tests,
      };
    },
  }));
}

export function query(
  extension: string,
  make: (file: string, draw: Draw) => Query,
): (path: string, draw: Draw) => Chore {
  return (path, draw) => {
    const [file, output] = [`${path}.${extension}`, `/app/${draw.pick(["answer", "result", "out"])}.txt`];
    const { rows, ask, command, answer } = make(file, draw);
    return {
      instruction: `Write ${ask} to ${output}.`,
      files: { [file]: lines(rows) },
      command: `${command} > ${output}`,
      tests: { answer: hasLines(output, answer), "input-kept": hasLines(file, rows) },
    };
  };
}

export function change(
  extension: string,
  make: (file: string, draw: Draw) => Change,
): (path: string, draw: Draw) => Chore {
  return (path, draw) => {
    const file = `${path}.${extension}`;
    const { rows, instruction, command, after } = make(file, draw);
    return { instruction, files: { [file]: lines(rows) }, command, tests: { changed: hasLines(file, after) } };
  };
}

/** A condition: the file has just these lines. */
export function hasLines(file: string, rows: readonly (string | number)[]): string {
  return `[ -f ${file} ] && ${prints(`cat ${file}`, lines(rows))}`;
}
