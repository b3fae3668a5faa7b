import { availableParallelism } from "node:os";
import { packagePath } from "../../kernel/support/package.ts";

export interface Assignment {
  sentenceModel: string;
  cacheDir: string;
  texts: string[];
}

/** Fewer texts are read before another process has started. */
const TEXTS_PER_PROCESS = 150;
const MOST_PROCESSES = 6;

/**
 * Runs `work` while other processes fill the cache from the last text backwards. They only save time: `work` reads
 * whatever it finds missing, so one that fails changes no result.
 */
export async function whileReadingAhead<T>({ texts, ...rest }: Assignment, work: () => Promise<T>): Promise<T> {
  const count = Math.min(availableParallelism() - 1, MOST_PROCESSES, Math.floor(texts.length / TEXTS_PER_PROCESS));
  if (count === 0) return work();
  const { execaNode } = await import("execa");
  const readers = Array.from({ length: count }, (_, turn) => {
    const share = texts.filter((_, index) => index % count === turn).reverse();
    const input = JSON.stringify({ ...rest, texts: share });
    return execaNode(packagePath("dist/corpus/screen/worker.js"), { input, nodeOptions: [], reject: false });
  });
  try {
    return await work();
  } finally {
    for (const reader of readers) reader.kill();
    await Promise.all(readers);
  }
}
