import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Cell, Grid } from "../../../../evolve/report/grid.ts";
import type { Report } from "../../../../evolve/report/report.ts";
import { counted, percent } from "../../../../kernel/support/format.ts";
import { Heading, rate } from "../parts/text.tsx";

const PAGE = 200;

type Task = Grid["tasks"][number];

export function TaskGrid({ report }: { report: Report }): JSX.Element {
  const [filter, setFilter] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const { columns, tasks } = report.grid;
  const matching = tasks.filter(({ name, split = "" }) =>
    `${name} ${split}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const showsModel = columns.some(({ model, imported }) => imported || model !== columns[0]?.model);
  return (
    <>
      <Heading title="Tasks by harness" labels={report}>
        Passes out of scored whole rollouts. Columns cover different tasks, so compare along a row.
        {report.sealed > 0 && ` Left out until lorimer eval: ${counted(report.sealed, "trial")} of test tasks.`}
      </Heading>
      <div class="card">
        <label class="controls">
          Filter
          <input type="search" placeholder="task or split" onInput={(event) => setFilter(event.currentTarget.value)} />
          <span class="muted">{counted(matching.length, "task")}</span>
        </label>
        <div class="scroll tall">
          <table class="grid">
            <thead>
              <tr>
                <th scope="col">Task</th>
                {columns.map(({ name, model, passRate, simulated }, index) => (
                  <th key={index} scope="col" title={passRate && rate(passRate)}>
                    {name}
                    {showsModel && <small>{simulated ? `${model} (simulated)` : model}</small>}
                    <small>{passRate ? percent(passRate.mean) : "unscored"}</small>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {matching.slice(0, limit).map((task) => (
                <TaskRow key={task.name} task={task} columns={columns.length} />
              ))}
            </tbody>
          </table>
          {matching.length > limit && (
            <button type="button" onClick={() => setLimit(limit + PAGE)}>
              Show more
            </button>
          )}
        </div>
      </div>
    </>
  );
}

function TaskRow({ task, columns }: { task: Task; columns: number }): JSX.Element {
  const cells = new Map(task.cells.map((cell) => [cell[0], cell]));
  return (
    <tr>
      <th scope="row">
        {task.name} <span class="muted">{task.split}</span>
      </th>
      {Array.from({ length: columns }, (_, column) => (
        <Score key={column} cell={cells.get(column)} />
      ))}
    </tr>
  );
}

function Score({ cell }: { cell?: Cell }): JSX.Element {
  if (!cell) return <td />;
  const [, passed, failed, unscored] = cell;
  if (passed + failed === 0) return <td class="muted">unscored</td>;
  const background = `color-mix(in oklab, var(--passes) ${percent(passed / (passed + failed))}, var(--fails))`;
  return (
    <td style={{ background }} title={`${passed} passed, ${failed} failed, ${unscored} unscored`}>
      {`${passed}/${passed + failed}`}
    </td>
  );
}
