import { MAX_OUTPUT_BYTES } from "../../../kernel/sandbox/sandbox.ts";
import { lastLines, sandboxFault } from "../engine.ts";

/** Runs a script in bash, somewhere else, and gives what it printed. It has no input, and may be slow. */
export type Exec = (script: string) => Promise<string>;

/** Linux takes at most 128 KiB in one argument. */
const PIECE_BYTES = 48 * 1024;
const FILLER = Buffer.alloc(MAX_OUTPUT_BYTES);

/** Runs a script that ends with `report`, and gives the reported words. Whatever else was printed is left out. */
export async function ask(exec: Exec, script: string): Promise<string[]> {
  const output = await exec(script);
  const words = /<lorimer>(.*)<\/lorimer>/.exec(output)?.[1];
  if (words === undefined) throw sandboxFault(`A command failed in the environment: ${lastLines(output)}`);
  return words.split(",");
}

/** `words` are expanded by the shell. */
export function report(...words: string[]): string {
  return `printf '<%s>%s</%s>\\n' lorimer "${words.join(",")}" lorimer`;
}

/** Commands that print `bytes` between them, each short enough for one script. */
export function printing(bytes: Buffer): string[] {
  return Array.from(
    { length: Math.ceil(bytes.length / PIECE_BYTES) },
    (_, index) => `base64 -d <<<${bytes.toString("base64", index * PIECE_BYTES, (index + 1) * PIECE_BYTES)}`,
  );
}

/** Three words for `report` that hold a file from `offset` up to `$size`, without the middle of a flood. */
export function excerpt(file: string, offset: number): string[] {
  const part = (from: string, length: string): string =>
    `$(tail -c +$((${from} + 1)) ${file} | head -c $((${length})) | base64 | tr -d '\\n')`;
  const [most, all] = [MAX_OUTPUT_BYTES, `(size - ${offset})`];
  const tail = `(${all} > 2 * ${most} ? ${most} : 0)`;
  return [
    part(`${offset}`, `${tail} ? ${most} : ${all}`),
    `$((${tail} ? ${all} - 2 * ${most} : 0))`,
    part(`size - ${tail}`, tail),
  ];
}

/** Feeds an excerpt to a reader that keeps only head and tail. Filler stands for the middle, so that it is counted. */
export function feedExcerpt(
  [head = "", skipped, tail = ""]: readonly string[],
  onBytes: (bytes: Buffer) => void,
): void {
  onBytes(Buffer.from(head, "base64"));
  for (let left = Number(skipped); left > 0; left -= FILLER.length) onBytes(FILLER.subarray(0, left));
  onBytes(Buffer.from(tail, "base64"));
}
