export type GateName = "static" | "review" | "live" | "benefit";

/** What one gate says of an edit. A gate that reaches no verdict does not pass it. */
export interface Verdict {
  gate: GateName;
  passed: boolean;
  /** Why not, or what was checked. */
  reasons: string[];
}
