/** One sign that two tasks overlap. */
export interface Sighting {
  /** Their positions: one in the corpus, and one in the benchmark. */
  task: number;
  match: number;
  kind: "exact" | "lexical" | "semantic" | "repository" | "files";
  /** Evidence that is not strong makes a task doubtful, and does not flag it. */
  strong: boolean;
  /** How alike the two instructions are, from 0 to 1, where that is the evidence. */
  score: number;
  detail: string;
}
