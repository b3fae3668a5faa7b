import type { JSX } from "preact";
import { compact, counted, percent } from "../../../kernel/support/format.ts";
import type { MergeEvent } from "../../../workspace/log.ts";
import { points, signed, times } from "../../../workspace/wording.ts";
import type { ReportedEvaluation } from "../../data/evaluations.ts";
import type { Cell, Column, Grid } from "../../data/grid.ts";
import type { Report } from "../../data/report.ts";
import { STARTING_HARNESS } from "../../data/wording.ts";
import { Chart, forest, spoken } from "../parts/chart.tsx";
import { amount, rate, Table } from "../parts/text.tsx";

const MAX_OTHERS = 3;

/** The best evidence that there is on the size of the change: an evaluation, a merge, or else plain pass rates. */
export function Size({ report, evaluation }: { report: Report; evaluation?: ReportedEvaluation }): JSX.Element {
  const { merge, grid } = report;
  if (evaluation) return <HeldOut evaluation={evaluation} />;
  return merge?.releases.length && !merge.unmeasured ? <Validated merge={merge} /> : <Standing grid={grid} />;
}

function HeldOut({ evaluation }: { evaluation: ReportedEvaluation }): JSX.Element {
  const { base, release, called, change, attempts, onTheseTasks } = evaluation;
  const estimates = Object.entries({ "these tasks": onTheseTasks, "others like them": change.passRate }).flatMap(
    ([name, interval]) => (interval ? { ...interval, name, text: `${name}: ${points(interval)}` } : []),
  );
  const [before, after] = [base.score, release.score];
  const unit = before.usd > 0 ? "usd" : "tokens";
  return (
    <div class="size">
      <div>
        <p>Pass rate with {evaluation.model}</p>
        <div class="rates">
          <p>
            <span class="figure">{percent(before.passRate)}</span> <small>{called.base}</small>
          </p>
          <span class="figure">→</span>
          <p>
            <span class="figure">{percent(after.passRate)}</span> <small>{called.release}</small>
          </p>
        </div>
        <p>
          <b>{signed(change.passRate.mean)} points</b>, and its 95% interval on:
        </p>
        <Chart label={spoken(estimates)} of={evaluation.key} plot={(width) => forest(estimates, "points", width)} />
      </div>
      <dl>
        <dt>Cost of an attempt</dt>
        <dd>
          {unit === "usd" ? amount(before.usd, unit) : compact(before.tokens)} → {amount(after[unit], unit)}
          <small>{times(change.cost)}</small>
        </dd>
        <dt>Steps in an attempt</dt>
        <dd>
          {before.steps.toFixed(1)} → {after.steps.toFixed(1)}
          <small>{times(change.steps)}</small>
        </dd>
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
        head={["Release", "Pass rate", "Change", "Cost"]}
        rows={merge.releases.flatMap(({ tag, score, change }) =>
          score && change ? [[tag, percent(score.passRate), points(change.passRate), times(change.cost)]] : [],
        )}
      />
    </>
  );
}

/** Pass rates stand side by side only if they are of the very same tasks. */
function Standing({ grid: { columns, tasks } }: { grid: Grid }): JSX.Element {
  const largest = columns.filter(({ passRate }) => passRate).toSorted((a, b) => b.trials - a.trials);
  const first = largest.find(({ name }) => name === "base") ?? largest[0];
  if (!first?.passRate) return <p class="muted">No change has been measured yet.</p>;
  const hasScore = (cells: Cell[], of: Column): boolean =>
    cells.some(([column, passed, failed]) => columns[column] === of && passed + failed > 0);
  const others = largest
    .filter((other) => other !== first && tasks.every(({ cells }) => hasScore(cells, other) === hasScore(cells, first)))
    .slice(0, MAX_OTHERS);
  const { passRate, name, model } = first;
  return (
    <>
      <p class="figure">{percent(passRate.mean)} to start from</p>
      <p>
        The pass rate of <b>{name === "base" ? STARTING_HARNESS : name}</b> with {model}, as a mean over{" "}
        {counted(first.tasks, "task")}. Its 95% interval is {percent(passRate.low)} to {percent(passRate.high)}. No
        change has been measured yet.
      </p>
      {others.length > 0 && (
        <Table
          head={["On the same tasks", "Model", "Pass rate"]}
          rows={others.map((other) => [other.name, other.model, other.passRate && rate(other.passRate)])}
        />
      )}
    </>
  );
}
