import type { Access } from "../../adapters/confine/access.ts";
import type { Edit, Harness } from "../../kernel/harness/harness.ts";
import type { Conversation } from "../../kernel/model/converse.ts";
import type { Finding, Symptom } from "../../mining/detect/finding.ts";
import type { ModuleName } from "../../modules/contract.ts";
import type { Wait } from "./turns.ts";

export interface Proposer {
  name: "model" | "catalog" | "command";
  /** The best edits first, at most `brief.wanted`. None means that it has nothing left to try. */
  propose(brief: Brief): Promise<Proposal[]>;
  /** A new version of an edit that the static, review or live gate stopped. Left out, such edits are dropped. */
  repair?(brief: Brief, proposal: Proposal, reasons: readonly string[]): Promise<Proposal | undefined>;
}

/** All that a proposer may know. It holds nothing of validation and test tasks but coarse verdicts. */
export interface Brief {
  module: ModuleName;
  harness: Harness;
  /** From training tasks, best first. */
  findings: readonly Finding[];
  /** Earlier edits to this module, oldest first. */
  tried: readonly TriedEdit[];
  wanted: number;
  /** Counts from 1. */
  round: number;
  /** Markdown on the batch and on what the ledger holds. */
  notes?: string;
  /** Ways to experiment, for a proposer that can use tools. */
  aids?: readonly Aid[];
  /** For a proposer that is a program. Left out, it gets no variable and no file of the user's. */
  access?: Access;
}

/** Adds tools or guidance to one candidate's conversation. */
export type Aid = <Answer>(conversation: Conversation<Answer>, candidate: Candidate) => Promise<Conversation<Answer>>;

/** One of a round's drafts, as it stands. */
export interface Candidate {
  name: string;
  edit(): Edit;
  /** Slow work goes through this, so that the other candidates go on meanwhile. */
  wait: Wait;
}

export interface Proposal {
  /** One imperative line, fit for a commit subject. */
  title: string;
  /** The failure that it targets, and why this should help. */
  rationale: string;
  targets?: Symptom;
  /** What should change, and the opaque ids of the failing training tasks that should pass. */
  prediction?: { effect: string; fixes: string[] };
  edit: Edit;
}

export interface TriedEdit {
  title: string;
  edit: Edit;
  /** `undecided` means not enough evidence: the direction is still open. */
  verdict: "accepted" | "rejected" | "undecided" | "pending" | "pruned";
  reasons: readonly string[];
}
