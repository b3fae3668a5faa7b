import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import { signed } from "../../../workspace/wording.ts";
import type { ReportedEvaluation } from "../../data/evaluations.ts";
import type { Report } from "../../data/report.ts";

/** A reason to trust the answer, or a reason to take care. One that does not apply is `false`. */
type Ground = [holds: boolean, text: string] | false;

export function Grounds({ report, evaluation }: { report: Report; evaluation?: ReportedEvaluation }): JSX.Element {
  const { simulated, synthesizedTests } = evaluation ?? report;
  const all: Ground[] = [
    ...(evaluation ? ofEvaluation(evaluation, report) : beforeEvaluation(report)),
    simulated && [false, "The model is simulated, so this is no real result."],
    synthesizedTests && [false, "A model wrote some of the tests."],
  ];
  const grounds = all.filter((ground) => ground !== false);
  return (
    <ul class="grounds">
      {grounds.map(([holds, text]) => (
        <li key={text}>
          <span class={holds ? "good" : "caution"} role="img" aria-label={holds ? "For" : "Caution"}>
            {holds ? "✓" : "!"}
          </span>
          {text}
        </li>
      ))}
    </ul>
  );
}

function ofEvaluation(evaluation: ReportedEvaluation, { edits }: Report): Ground[] {
  const { tasks, families, attempts, looks, screening, validation, base, release, called, at } = evaluation;
  const unscored = base.score.unscored + release.score.unscored;
  const { gain = 0, gap = 0 } = validation ?? {};
  const later = edits.filter((edit) => edit.verdict === "accepted" && (edit.at ?? "") > at).length;
  const sample = `${counted(tasks, "task")}${families < tasks ? ` in ${counted(families, "family", "families")}` : ""}`;
  const others = `the ${counted(screening.against, "task")} that the search used`;
  return [
    [true, `Both harnesses ran the same ${sample}, ${attempts > 1 ? `${attempts} times` : "once"} each.`],
    looks === 1
      ? [true, "This was the first evaluation on these tasks."]
      : [false, `This was evaluation ${looks} on these tasks, and the intervals do not allow for repeated tries.`],
    screening.against > 0 && [
      screening.byMeaning,
      screening.byMeaning
        ? `They were screened for copies and rewordings of ${others}.`
        : `They were screened for copies of ${others}, but not for rewordings.`,
    ],
    screening.doubtful.length > 0 && [
      false,
      `${counted(screening.doubtful.length, "task is", "tasks are")} close to one that the search used.`,
    ],
    validation !== undefined && [
      gap <= 0,
      `On the tasks that chose it, the change was ${signed(gain)} points${gap > 0 ? ", more than here" : ""}.`,
    ],
    unscored > 0 && [
      false,
      `Left out for outside faults, with their partners: ${counted(release.score.unscored, "trial")} of ${called.release} and ${base.score.unscored} of ${called.base}.`,
    ],
    later > 0 && [false, `${counted(later, "edit")} accepted since, and not in this result.`],
  ];
}

function beforeEvaluation({ trials, grid, corpus }: Report): Ground[] {
  const [largest] = grid.columns.toSorted((a, b) => b.trials - a.trials);
  const sealed = corpus?.funnel.splits.test.tasks ?? 0;
  const luck = `${largest?.name} both passed and failed ${largest?.mixed} of its ${counted(largest?.tasks ?? 0, "task")}.`;
  return [
    [false, "Nothing has been tested on unseen tasks yet, so no gain is claimed."],
    sealed > 0 && [true, `${counted(sealed, "task is", "tasks are")} kept from the search for that test.`],
    trials.trials > 0 && [true, `${counted(trials.passed + trials.failed, "trial")} scored: ${trials.passed} passed.`],
    trials.unscored > 0 && [false, `${counted(trials.unscored, "trial")} unscored, and left out.`],
    (largest?.mixed ?? 0) > 0 && [false, `One run is noisy: ${luck}`],
  ];
}
