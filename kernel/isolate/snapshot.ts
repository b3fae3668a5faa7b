const BLOCK = 256 * 1024;
const ZEROS = Buffer.alloc(BLOCK);

/**
 * Copies a WebAssembly memory, and gives a function that puts the copy back. Blocks of zeros are the unused stack
 * and heap, whose contents do not matter; skipping them keeps an isolate's resident size small.
 */
export function snapshot(memory: WebAssembly.Memory): () => void {
  const blocks: { offset: number; bytes: Uint8Array }[] = [];
  for (let offset = 0; offset < memory.buffer.byteLength; offset += BLOCK) {
    const bytes = new Uint8Array(memory.buffer, offset, Math.min(BLOCK, memory.buffer.byteLength - offset));
    if (!ZEROS.equals(bytes)) blocks.push({ offset, bytes: bytes.slice() });
  }
  return () => {
    const heap = new Uint8Array(memory.buffer);
    for (const { offset, bytes } of blocks) heap.set(bytes, offset);
  };
}
