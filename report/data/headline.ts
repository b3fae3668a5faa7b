import { counted, percent } from "../../kernel/support/format.ts";
import type { Evaluation } from "../../workspace/outcomes.ts";
import { claimsOf, labels, sideOf, UNMEASURED } from "../../workspace/wording.ts";
import type { ReportedEvaluation } from "./evaluations.ts";
import type { Report } from "./report.ts";
import { STARTING_HARNESS } from "./wording.ts";

export interface Headline {
  tone: "good" | "bad" | "open";
  answer: string;
  detail: string;
  /** All that the evaluation shows, if there is one. */
  claims?: string;
}

/**
 * The evaluation that answers "did it get better?": the latest, passing over those of a harness from elsewhere, against
 * another base or with another model than the releases were chosen for. No outcome has a say in it.
 */
export function leadOf({ evaluations, merge }: Report): ReportedEvaluation | undefined {
  const isOfSearch = ({ isFolder, base, model }: ReportedEvaluation): boolean =>
    !isFolder && base.name === "base" && model === (merge?.model ?? model);
  return evaluations.findLast(isOfSearch) ?? evaluations.at(-1);
}

/** The answer to "did it get better?", for the page and the terminal. Only an evaluation can say yes. */
export function headlineOf(report: Report, evaluation = leadOf(report)): Headline {
  const { merge, edits, rounds, trials, simulated } = report;
  const open = (answer: string, detail: string): Headline => ({ tone: "open", answer, detail });
  if (evaluation)
    return { ...answerOf(evaluation), detail: storyOf(evaluation), claims: claimsOf(evaluation).join(" ") };
  const accepted = edits.filter(({ verdict }) => verdict === "accepted");
  const label = labels({ simulated, synthesizedTests: false });
  if (merge && !accepted.some(({ at = "" }) => at > merge.at)) {
    const chosen = merge.unmeasured ? UNMEASURED : "The releases were chosen on validation tasks";
    const why = merge.unmeasured
      ? "The static gate stopped every harness"
      : "On the validation tasks nothing beat the starting harness";
    return merge.releases.length > 0
      ? open("Not tested yet", `${chosen}${label}. Run lorimer eval to test one on tasks that the search never saw.`)
      : open("Nothing was released", `${why}${label}.`);
  }
  if (accepted.length > 0) {
    const detail = `The search accepted ${counted(accepted.length, "edit")}${label}. Run lorimer merge, then lorimer eval.`;
    return open("Not tested yet", detail);
  }
  if (rounds + edits.length > 0) return open("Nothing has changed", `No edit has been accepted so far${label}.`);
  const stock =
    trials.trials > 0 ? `It holds ${counted(trials.trials, "trial")} to learn from${label}` : "It holds no trials yet";
  return open("Nothing to compare yet", `No harness has been evolved in this workspace. ${stock}.`);
}

function storyOf(evaluation: ReportedEvaluation): string {
  const { called, base, release, tasks, benchmark, sealed } = evaluation;
  const [before, after] = [percent(base.score.passRate), percent(release.score.passRate)];
  const moved = `${release.score.passRate > base.score.passRate ? "rose" : "fell"} from ${before} to ${after}`;
  const sample = counted(tasks, sealed ? "task" : `${benchmark ?? "outside"} task`);
  const subject = called.release.replace(/^release (.*)/, "the evolved harness ($1)");
  const against = called.base === STARTING_HARNESS ? "" : ` in place of ${called.base}`;
  return `With ${subject}${against}, the pass rate ${before === after ? `stayed at ${after}` : moved} on ${sample} that the search never saw${labels(evaluation)}.`;
}

/** The strongest of the claims. */
export function answerOf({
  verdict,
  onTheseTasks,
  cheaper,
}: Pick<Evaluation, "verdict" | "onTheseTasks" | "cheaper">): Pick<Headline, "tone" | "answer"> {
  const here = onTheseTasks && sideOf(onTheseTasks);
  if (verdict === "withheld") return { tone: "open", answer: "No verdict" };
  if (verdict === "better") return { tone: "good", answer: "Yes, it is better" };
  if (verdict === "worse") return { tone: "bad", answer: "No, it is worse" };
  if (here === "better") return { tone: "good", answer: "Better on these tasks" };
  if (here === "worse") return { tone: "bad", answer: "Worse on these tasks" };
  return cheaper ? { tone: "good", answer: "Cheaper, at no clear loss" } : { tone: "open", answer: "Not proven" };
}
