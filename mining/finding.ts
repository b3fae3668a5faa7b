import type { HookName, ModuleName } from "../modules/contract.ts";

/** The kinds of trouble that detectors know. A model's diagnosis that fits none is `other`. */
export const SYMPTOMS = [
  "malformed-call",
  "rut",
  "ignored-error",
  "output-cut",
  "output-flood",
  "idle-polling",
  "quoting-damage",
  "context-loss",
  "unverified-claim",
  "early-claim",
  "out-of-time",
  "harness-crash",
  "wasted-steps",
  "other",
] as const;
export type Symptom = (typeof SYMPTOMS)[number];

/** One weakness of one function of the harness, with the steps that show it. */
export interface Finding {
  module: ModuleName;
  /** The function at fault: a hook point, and the mechanism there if one is to blame. */
  hook: HookName;
  mechanism?: string;
  symptom: Symptom;
  /** A cause that was seen in a trace, or a risk that a model predicts. The two are never counted together. */
  basis: "observed" | "predicted";
  source: "detector" | "model";
  summary: string;
  /** The distinct tasks that show it. */
  tasks: string[];
  citations: Citation[];
}

export interface Citation {
  trial: string;
  task: string;
  /** The ATIF `step_id`. */
  step: number;
  /** Words that stand in that step. */
  quote: string;
}
