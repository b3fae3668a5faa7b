import { MAX_OUTPUT_BYTES } from "../../kernel/sandbox/sandbox.ts";

const HALF = MAX_OUTPUT_BYTES / 2;

/** Holds the head and the tail of a stream, in bounded memory however long the stream is. */
export class CappedOutput {
  private chunks: Buffer[] = [];
  private held = 0;
  private dropped = 0;

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.held += chunk.length;
    if (this.held > 8 * MAX_OUTPUT_BYTES) this.dropMiddle();
  }

  /** Gives what was added since the last call. */
  take(): string {
    if (this.dropped + this.held > MAX_OUTPUT_BYTES) this.dropMiddle();
    const text = this.dropped
      ? this.chunks.join(`\n[... ${this.dropped} bytes left out ...]\n`)
      : Buffer.concat(this.chunks).toString();
    this.chunks = [];
    this.held = this.dropped = 0;
    return text;
  }

  private dropMiddle(): void {
    const all = Buffer.concat(this.chunks);
    this.chunks = [all.subarray(0, HALF), all.subarray(-HALF)];
    this.dropped += this.held - MAX_OUTPUT_BYTES;
    this.held = MAX_OUTPUT_BYTES;
  }
}

export function capped(text: string): string {
  const output = new CappedOutput();
  output.add(Buffer.from(text));
  return output.take();
}
