import type { JSX } from "preact";
import { counted, percent } from "../../../kernel/support/format.ts";
import type { EvalEvent, MergeEvent } from "../../../workspace/log.ts";
import { points, signed, times } from "../../../workspace/wording.ts";
import type { Column } from "../../data/grid.ts";
import type { Report } from "../../data/report.ts";
import { Chart, forest } from "../parts/chart.tsx";
import { rate, Table } from "../parts/text.tsx";

const MAX_COLUMNS = 3;

/** The best evidence that there is on the size of the change: an evaluation, a merge, or else plain pass rates. */
export function Size({ report: { evaluations, merge, grid } }: { report: Report }): JSX.Element {
  const evaluation = evaluations.at(-1);
  if (evaluation) return <HeldOut evaluation={evaluation} />;
  return merge?.releases.length && !merge.unmeasured ? (
    <Validated merge={merge} />
  ) : (
    <Standing columns={grid.columns} />
  );
}

function HeldOut({ evaluation }: { evaluation: EvalEvent }): JSX.Element {
  const { base, release, change, attempts, onTheseTasks } = evaluation;
  const estimate = { ...change.passRate, name: release.name, text: points(change.passRate) };
  const [before, after] = [base.score, release.score];
  return (
    <div class="size">
      <div>
        <p class="figure">
          {percent(before.passRate)} → {percent(after.passRate)}
        </p>
        <p>
          <b>{signed(estimate.mean)} points</b>, 95% interval {signed(estimate.low)} to {signed(estimate.high)} on new
          tasks
        </p>
        <Chart label={estimate.text} of={evaluation} plot={() => forest([estimate], "points", 12)} />
      </div>
      <dl>
        {onTheseTasks && (
          <>
            <dt>On these tasks</dt>
            <dd>{points(onTheseTasks)}</dd>
          </>
        )}
        <dt>Cost of a rollout</dt>
        <dd>{times(change.cost)}</dd>
        <dt>Steps</dt>
        <dd>{times(change.steps)}</dd>
        {attempts > 1 && (
          <>
            <dt>Tasks that pass all {attempts} attempts</dt>
            <dd>{`${percent(before.passAll)} → ${percent(after.passAll)}`}</dd>
          </>
        )}
      </dl>
    </div>
  );
}

function Validated({ merge }: { merge: MergeEvent }): JSX.Element {
  return (
    <>
      <p>On the validation tasks that chose them, so these figures lean high.</p>
      <Table
        head={["Release", "Pass rate", "Against the base", "Cost"]}
        rows={merge.releases.flatMap(({ tag, score, change }) =>
          score && change ? [[tag, percent(score.passRate), points(change.passRate), times(change.cost)]] : [],
        )}
      />
    </>
  );
}

function Standing({ columns }: { columns: Column[] }): JSX.Element {
  const largest = columns.toSorted((a, b) => b.trials - a.trials).slice(0, MAX_COLUMNS);
  const [only] = largest;
  if (!only?.passRate) return <p class="muted">No change has been measured yet.</p>;
  if (largest.length === 1) {
    const { passRate, name, model, tasks } = only;
    return (
      <>
        <p class="figure">{percent(passRate.mean)} to start from</p>
        <p>
          The pass rate of <b>{name}</b> with {model}, as a mean over {counted(tasks, "task")}. Its 95% interval is{" "}
          {percent(passRate.low)} to {percent(passRate.high)}.
        </p>
      </>
    );
  }
  return (
    <>
      <p>No change has been measured yet. These have run most, each on its own tasks.</p>
      <Table
        head={["Harness", "Model", "Tasks", "Pass rate"]}
        rows={largest.map(({ name, model, tasks, passRate }) => [
          name,
          model,
          tasks,
          passRate ? rate(passRate) : "unscored",
        ])}
      />
    </>
  );
}
