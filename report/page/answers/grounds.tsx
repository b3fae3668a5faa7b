import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import type { EvalEvent } from "../../../workspace/log.ts";
import { signed } from "../../../workspace/wording.ts";
import type { Report } from "../../data/report.ts";

/** A reason to trust the answer, or a reason to take care. One that does not apply is `false`. */
type Ground = [holds: boolean, text: string] | false;

export function Grounds({ report }: { report: Report }): JSX.Element {
  const evaluation = report.evaluations.at(-1);
  const { simulated, synthesizedTests } = evaluation ?? report;
  const all: Ground[] = [
    ...(evaluation ? ofEvaluation(evaluation, report) : beforeEvaluation(report)),
    simulated && [false, "The solver is simulated: no benchmark result."],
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

function ofEvaluation(evaluation: EvalEvent, { edits }: Report): Ground[] {
  const { tasks, families, attempts, looks, screening, validation, base, release, at } = evaluation;
  const unscored = base.score.unscored + release.score.unscored;
  const { gain = 0, gap = 0 } = validation ?? {};
  const later = edits.filter((edit) => edit.verdict === "accepted" && edit.at > at).length;
  const sample = `${counted(tasks, "task")} in ${counted(families, "family", "families")}`;
  const screened = `Screened against ${counted(screening.against, "evolution task")}`;
  return [
    [true, `Held out: ${sample}, ${counted(attempts, "attempt")} each by both harnesses.`],
    [
      looks === 1,
      looks === 1 ? "The first look at these tasks." : `Look ${looks} at these tasks. The interval allows for one.`,
    ],
    [screening.byMeaning, screening.byMeaning ? `${screened}.` : `${screened}, but not for rewordings.`],
    screening.doubtful.length > 0 && [
      false,
      `${counted(screening.doubtful.length, "task")} close to an evolution task.`,
    ],
    validation !== undefined && [
      gap <= 0,
      `On validation the change was ${signed(gain)} points${gap > 0 ? ", more than here" : ""}.`,
    ],
    unscored > 0 && [
      false,
      `Unscored, and left out with their partners: ${release.score.unscored} trials of ${release.name} and ${base.score.unscored} of ${base.name}.`,
    ],
    later > 0 && [false, `${counted(later, "edit")} accepted since, and not evaluated.`],
  ];
}

function beforeEvaluation({ trials, grid, edits, corpus }: Report): Ground[] {
  const [largest] = grid.columns.toSorted((a, b) => b.trials - a.trials);
  const stopped = edits.filter(({ verdict }) => verdict !== "accepted").length;
  const sealed = corpus?.funnel.splits.test.tasks ?? 0;
  const luck = `${largest?.name} both passed and failed ${largest?.mixed} of its ${counted(largest?.tasks ?? 0, "task")}.`;
  return [
    [false, "Nothing has been evaluated on held-out tasks, so no gain is claimed."],
    sealed > 0 && [true, `Still sealed: ${counted(sealed, "test task")}.`],
    edits.length > 0 && [true, `The gates stopped ${stopped} of ${counted(edits.length, "edit")}.`],
    trials.trials > 0 && [true, `${counted(trials.passed + trials.failed, "trial")} scored: ${trials.passed} passed.`],
    trials.unscored > 0 && [false, `${counted(trials.unscored, "trial")} unscored, and left out.`],
    (largest?.mixed ?? 0) > 0 && [false, `One run is noisy: ${luck}`],
  ];
}
