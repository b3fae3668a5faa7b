/** Hears how far long work has come. */
export type Progress = (label: string, done: number, total: number) => void;

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** Such as 950, 12K or 3.4M. */
export function compact(count: number): string {
  return count.toLocaleString("en", { notation: "compact" });
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Such as "1 task" or "3 tasks". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** A timer set for longer than it can hold would fire at once. */
export function millisecondsOf(seconds: number): number {
  return Math.min(2 ** 31 - 1, Math.max(1, Math.ceil(seconds * 1000)));
}
