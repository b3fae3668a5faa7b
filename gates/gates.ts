import { InputError } from "../kernel/support/errors.ts";
import type { Task } from "../kernel/task/task.ts";
import type { Trial } from "../kernel/trial/trial.ts";
import type { ModuleName } from "../modules/contract.ts";
import { type LiveCheck, liveGate } from "./live.ts";
import { type Review, reviewGate } from "./review.ts";
import { staticGate } from "./static.ts";
import type { Verdict } from "./verdict.ts";

export interface EarlyCheck extends Pick<LiveCheck, "lab" | "parent" | "blind"> {
  proposal: Review["proposal"];
  /** Set if the edit is Lorimer's own work, which no model reviews. */
  isShipped?: boolean;
  /** Left out, it is an integration edit, which may span modules. */
  module?: ModuleName;
  /** Of every split. */
  tasks: readonly Task[];
  /** Trials that stand for `parent` on training tasks. A function is called only if the first two gates pass. */
  batch: readonly Trial[] | (() => Promise<readonly Trial[]>);
}

export interface EarlyVerdicts {
  passed: boolean;
  /** Ends with the gate that stopped the edit, if one did. */
  verdicts: Verdict[];
  /** True if the edit changed nothing in any trial of the batch. If it passed, it only shrinks the code. */
  identical: boolean;
}

/** The gates before the benefit gate, cheapest first. Throws `StoppedError` in an outage, which judges nothing. */
export async function earlyGates(check: EarlyCheck): Promise<EarlyVerdicts> {
  const { proposal, batch } = check;
  const verdicts = [await staticGate({ ...check, edit: proposal.edit })];
  const allPassed = (): boolean => verdicts.every((verdict) => verdict.passed);
  if (!allPassed()) return { passed: false, verdicts, identical: false };

  verdicts.push(await review(check));
  if (!allPassed()) return { passed: false, verdicts, identical: false };

  const trials = typeof batch === "function" ? await batch() : batch;
  const { identical, ...live } = await liveGate({ ...check, edit: proposal.edit, trials });
  return { passed: live.passed, verdicts: [...verdicts, live], identical };
}

async function review({ lab, parent, proposal, isShipped }: EarlyCheck): Promise<Verdict> {
  if (isShipped) return { gate: "review", passed: true, reasons: ["It is Lorimer's own edit, so no model read it."] };
  const model = await lab.model("reviewer");
  if (!model && !lab.solver.simulated) {
    throw new InputError("With a real solver, a model must review each edit. Set a reviewer model in lorimer.toml.");
  }
  return reviewGate({ parent, proposal, model });
}
