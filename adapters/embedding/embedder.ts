export interface Embedder {
  /** Changes whenever the vectors would, so it can key an index or a cache. */
  id: string;
  dimensions: number;
  /** One unit vector a text, in order. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
}
