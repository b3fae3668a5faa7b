/** A WebAssembly page. */
const BLOCK = 64 * 1024;
const ZEROS = Buffer.alloc(BLOCK);

/**
 * Copies a WebAssembly memory, and gives a function that puts the copy back. Most of it is zeros, which are neither
 * copied nor written over, so they never become resident.
 */
export function snapshot(memory: WebAssembly.Memory): () => void {
  const copies = blocksOf(memory).map((block) => (ZEROS.equals(block) ? undefined : block.slice()));
  return () => {
    for (const [index, block] of blocksOf(memory).entries()) {
      const copy = copies[index];
      if (copy || !ZEROS.equals(block)) block.set(copy ?? ZEROS);
    }
  };
}

function blocksOf({ buffer }: WebAssembly.Memory): Uint8Array[] {
  const length = buffer.byteLength / BLOCK;
  return Array.from({ length }, (_, index) => new Uint8Array(buffer, index * BLOCK, BLOCK));
}
