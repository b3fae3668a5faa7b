import { counted } from "../../kernel/support/format.ts";
import { labels, points, WITHHELD } from "../../workspace/wording.ts";
import type { Report } from "./report.ts";

export interface Headline {
  tone: "good" | "bad" | "open";
  answer: string;
  detail: string;
}

/** The answer to "did it get better?", for the page and the terminal. Only the latest evaluation's interval can say yes. */
export function headlineOf({ evaluations, merge, edits, rounds, trials, simulated }: Report): Headline {
  const open = (answer: string, detail: string): Headline => ({ tone: "open", answer, detail });
  const evaluation = evaluations.at(-1);
  if (evaluation) {
    const { release, base, change, sealed, tasks, verdict } = evaluation;
    const where = `${counted(tasks, sealed ? "sealed task" : "benchmark task")}${labels(evaluation)}`;
    const detail = `${release.name} against ${base.name}: ${points(change.passRate)} on ${where}.`;
    if (verdict === "better") return { tone: "good", answer: "Yes, it is better", detail };
    if (verdict === "worse") return { tone: "bad", answer: "No, it is worse", detail };
    if (verdict === "withheld") return open("No verdict", `${detail} ${WITHHELD}.`);
    return open("Not proven", `${detail} The interval spans zero, so it may be luck.`);
  }
  const accepted = edits.filter(({ verdict }) => verdict === "accepted");
  const label = labels({ simulated, synthesizedTests: false });
  if (merge && !accepted.some(({ at }) => at > merge.at)) {
    return merge.releases.length > 0
      ? open("Not tested yet", `Validation chose the releases${label}. Only lorimer eval can show a gain.`)
      : open("Nothing was released", `On fresh validation rollouts nothing beat the base${label}.`);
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
