import { join } from "node:path";

/** Where a folder of tasks keeps what is known about them. Task search passes over it, as over any dot folder. */
export function corpusStateDir(corpus: string): string {
  return join(corpus, ".lorimer-corpus");
}
