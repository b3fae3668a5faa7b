/** A terminal cuts a typed line at 4,096 bytes, and a byte takes up to four characters here. */
const PIECE_BYTES = 900;

/** One bash word that stands for `text`, in printable characters over short lines. A shell cannot hold NUL. */
export function quote(text: string): string {
  const bytes = Buffer.from(text.replaceAll("\0", "")).toString("latin1");
  const pieces = bytes.match(new RegExp(`[^]{1,${PIECE_BYTES}}`, "g")) ?? [""];
  return pieces.map((piece) => `$'${piece.replace(/[^ -~]|['\\!]/g, escaped)}'`).join("\\\n");
}

/** An engine's arguments, before and after the container, that run `script`. It stays out of the list of processes. */
export function scriptArguments(script: string): { env: string; command: string[] } {
  return { env: `LORIMER_SCRIPT=unset LORIMER_SCRIPT; ${script}`, command: ["bash", "-c", 'eval "$LORIMER_SCRIPT"'] };
}

function escaped(byte: string): string {
  return `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
}
