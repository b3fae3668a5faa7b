/** Scales `vector` to length 1, in place. A vector of zeros becomes the first axis. */
export function normalize(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector));
  if (length === 0) return vector.fill(1, 0, 1);
  for (let i = 0; i < vector.length; i++) vector[i] = (vector[i] as number) / length;
  return vector;
}

/** The unit vector along the sum of `vectors`. */
export function direction(vectors: Iterable<Float32Array>, dimensions: number): Float32Array {
  const total = new Float32Array(dimensions);
  for (const vector of vectors) addScaled(total, vector, 1);
  return normalize(total);
}

/** Four running totals let the processor overlap the additions. */
export function dot(a: Float32Array, b: Float32Array): number {
  let w = 0,
    x = 0,
    y = 0,
    z = 0,
    i = 0;
  for (const end = a.length - 3; i < end; i += 4) {
    w += (a[i] as number) * (b[i] as number);
    x += (a[i + 1] as number) * (b[i + 1] as number);
    y += (a[i + 2] as number) * (b[i + 2] as number);
    z += (a[i + 3] as number) * (b[i + 3] as number);
  }
  for (; i < a.length; i++) w += (a[i] as number) * (b[i] as number);
  return w + x + y + z;
}

export function addScaled(total: Float32Array, vector: ArrayLike<number>, scale: number): void {
  for (let i = 0; i < total.length; i++) total[i] = (total[i] as number) + scale * (vector[i] as number);
}

/** Cuts a sequence into the fewest even pieces of at most `limit`, so that no short tail stands alone. */
export function evenPieces<T extends { length: number; slice(start: number, end: number): T }>(
  whole: T,
  limit: number,
): T[] {
  const count = Math.max(1, Math.ceil(whole.length / limit));
  const size = Math.ceil(whole.length / count);
  return Array.from({ length: count }, (_, index) => whole.slice(index * size, (index + 1) * size));
}
