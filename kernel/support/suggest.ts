import { closest, distance } from "fastest-levenshtein";

/** The known word that `typed` most likely stands for, if any is near. */
export function likelyMeant(typed: string, known: readonly string[]): string | undefined {
  const best = closest(typed, known);
  return best && distance(typed, best) <= Math.max(2, best.length / 3) ? best : undefined;
}
