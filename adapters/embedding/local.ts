import type { Embedder } from "./embedder.ts";
import { loadSentenceModel } from "./sentence-model.ts";
import { direction } from "./vectors.ts";

/** A sentence model with mean pooling over the whole text, however long. */
export async function localEmbedder(name: string): Promise<Embedder> {
  const { id, dimensions, tokenize, read } = await loadSentenceModel(name);
  return {
    id: `local-2-${id}`,
    dimensions,
    async embed(texts) {
      const vectors: Float32Array[] = [];
      for (const text of texts) vectors.push(direction(await read(tokenize(text)), dimensions));
      return vectors;
    },
  };
}
