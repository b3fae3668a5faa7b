import { counted } from "../../kernel/support/format.ts";
import type { Evaluation } from "../../workspace/outcomes.ts";
import { claimsOf, labels, sideOf, UNMEASURED } from "../../workspace/wording.ts";
import type { Report } from "./report.ts";

export interface Headline {
  tone: "good" | "bad" | "open";
  answer: string;
  detail: string;
}

/** The answer to "did it get better?", for the page and the terminal. Only the latest evaluation can say yes. */
export function headlineOf({ evaluations, merge, edits, rounds, trials, simulated }: Report): Headline {
  const open = (answer: string, detail: string): Headline => ({ tone: "open", answer, detail });
  const evaluation = evaluations.at(-1);
  if (evaluation) {
    const { release, base, sealed, tasks } = evaluation;
    const where = `${counted(tasks, sealed ? "sealed task" : "benchmark task")}${labels(evaluation)}`;
    const detail = [`${release.name} against ${base.name} on ${where}.`, ...claimsOf(evaluation)].join(" ");
    return { ...answerOf(evaluation), detail };
  }
  const accepted = edits.filter(({ verdict }) => verdict === "accepted");
  const label = labels({ simulated, synthesizedTests: false });
  if (merge && !accepted.some(({ at }) => at > merge.at)) {
    const chosen = merge.unmeasured ? UNMEASURED : "Validation chose the releases";
    const why = merge.unmeasured
      ? "The static gate stopped every harness"
      : "On fresh validation rollouts nothing beat the base";
    return merge.releases.length > 0
      ? open("Not tested yet", `${chosen}${label}. Only lorimer eval can show a gain.`)
      : open("Nothing was released", `${why}${label}.`);
  }
  if (accepted.length > 0) {
    const detail = `The gates accepted ${counted(accepted.length, "edit")}${label}. Run lorimer merge, then lorimer eval.`;
    return open("Not tested yet", detail);
  }
  if (rounds + edits.length > 0) return open("Nothing has changed", `No edit has passed the gates so far${label}.`);
  const stock =
    trials.trials > 0 ? `It holds ${counted(trials.trials, "trial")} to learn from${label}` : "It holds no trials yet";
  return open("Nothing to compare yet", `No harness has been evolved in this workspace. ${stock}.`);
}

/** The strongest of the claims. */
function answerOf({ verdict, onTheseTasks, cheaper }: Evaluation): Omit<Headline, "detail"> {
  const here = onTheseTasks && sideOf(onTheseTasks);
  if (verdict === "withheld") return { tone: "open", answer: "No verdict" };
  if (verdict === "better") return { tone: "good", answer: "Yes, it is better" };
  if (verdict === "worse") return { tone: "bad", answer: "No, it is worse" };
  if (here === "better") return { tone: "good", answer: "Better on these tasks" };
  if (here === "worse") return { tone: "bad", answer: "Worse on these tasks" };
  return cheaper ? { tone: "good", answer: "Cheaper, at no clear loss" } : { tone: "open", answer: "Not proven" };
}
