import { quote } from "../../../kernel/sandbox/container/shell/quote.ts";

/** A path as it must be typed in a suggested command. */
export function typed(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : quote(path);
}
