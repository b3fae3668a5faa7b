import { randomBytes } from "node:crypto";

const START = 0x1e;
const MAX_MARKER_BYTES = 80;

/** Splits a stream into plain bytes and the markers that a shell in the container prints between them. */
export class Markers {
  private readonly nonce = randomBytes(8).toString("hex");
  private readonly prefix = Buffer.from(`\x1e${this.nonce}`);
  private held: Buffer = Buffer.alloc(0);

  constructor(
    private readonly onBytes: (bytes: Buffer) => void,
    private readonly onMarker: (words: string[]) => void,
  ) {}

  /** A command that prints a marker. `words` are expanded by the shell. */
  print(words: string): string {
    return `builtin printf '\\036%s%s;' ${this.nonce} "${words}"`;
  }

  feed(chunk: Buffer): void {
    let rest = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    for (;;) {
      const start = this.startIn(rest);
      if (start > 0) this.onBytes(rest.subarray(0, start));
      rest = rest.subarray(start);
      const end = rest.indexOf(";");
      if (end < 0) break;
      this.onMarker(rest.toString("latin1", this.prefix.length, end).split(" "));
      rest = rest.subarray(end + 1);
    }
    this.held = rest.subarray(0, MAX_MARKER_BYTES);
  }

  /** Where a marker begins, even one that the chunk's end cuts short. The length, if none does. */
  private startIn(bytes: Buffer): number {
    const whole = bytes.indexOf(this.prefix);
    if (whole >= 0) return whole;
    const from = Math.max(0, bytes.length - this.prefix.length);
    const tail = bytes.subarray(from);
    const cut = tail.lastIndexOf(START);
    const isCut = cut >= 0 && tail.subarray(cut).equals(this.prefix.subarray(0, tail.length - cut));
    return isCut ? from + cut : bytes.length;
  }
}
