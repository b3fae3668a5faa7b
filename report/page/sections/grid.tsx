import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { groupBy, mean } from "../../../kernel/support/collections.ts";
import { counted, percent } from "../../../kernel/support/format.ts";
import type { Cell, Column, Grid } from "../../data/grid.ts";
import type { Report } from "../../data/report.ts";
import { Heading } from "../parts/text.tsx";

const PAGE = 200;
const SPLITS = ["test", "validation", "train", "none"];
const WIDTH = 1000;

export function TaskGrid({ report }: { report: Report }): JSX.Element {
  const [filter, setFilter] = useState("");
  const [chosen, choose] = useState<string>();
  const { columns, tasks } = report.grid;
  const bySplit = groupBy(tasks, ({ split }): string => split ?? "none");
  const splits = SPLITS.filter((split) => bySplit.has(split));
  const split = chosen ?? splits[0] ?? "";
  const matching = (bySplit.get(split) ?? []).filter(({ name }) =>
    name.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <>
      <Heading title="Tasks by harness" labels={report}>
        Passes (blue) out of scored whole rollouts. Columns can cover different tasks, so compare along a row.
        {report.sealed > 0 && ` Left out until lorimer eval: ${counted(report.sealed, "trial")} of test tasks.`}
      </Heading>
      <div class="card">
        <div class="controls">
          {splits.join() !== "none" && (
            <label class="controls">
              Split
              <select onChange={(event) => choose(event.currentTarget.value)}>
                {splits.map((name) => (
                  <option key={name} selected={name === split}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
          )}
          <label class="controls">
            Filter
            <input type="search" onInput={(event) => setFilter(event.currentTarget.value)} />
          </label>
        </div>
        <SplitTable columns={columns} tasks={matching} />
      </div>
    </>
  );
}

function SplitTable({ columns, tasks }: Grid): JSX.Element {
  const [limit, setLimit] = useState(PAGE);
  const cells = tasks.flatMap((task) => task.cells);
  const used = [...groupBy(cells, ([column]) => column)].sort(([a], [b]) => a - b);
  const showsModel = columns.some(({ model, imported }) => imported || model !== columns[0]?.model);
  return (
    <div class="scroll tall">
      <table class="grid" style={{ "--column": `${Math.max(72, WIDTH / used.length)}px` }}>
        <thead>
          <tr>
            <th scope="col">{counted(tasks.length, "task")}</th>
            {used.map(([column, own]) => (
              <Head key={column} column={columns[column] as Column} cells={own} showsModel={showsModel} />
            ))}
          </tr>
        </thead>
        <tbody>
          {tasks.slice(0, limit).map(({ name, cells }) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {used.map(([column]) => (
                <Score key={column} cell={cells.find(([own]) => own === column)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {tasks.length > limit && (
        <button type="button" onClick={() => setLimit(limit + PAGE)}>
          Show more
        </button>
      )}
    </div>
  );
}

function Head({ column, cells, showsModel }: { column: Column; cells: Cell[]; showsModel: boolean }): JSX.Element {
  const { name, model, simulated, imported } = column;
  const rates = cells.flatMap(([, passed, failed]) => (passed + failed > 0 ? passed / (passed + failed) : []));
  return (
    <th scope="col">
      {imported ? name : name.replaceAll("-", "\u2011")}
      {showsModel && <small>{simulated ? `${model} (simulated)` : model}</small>}
      <small>{rates.length > 0 ? percent(mean(rates)) : "unscored"}</small>
    </th>
  );
}

function Score({ cell }: { cell?: Cell }): JSX.Element {
  if (!cell) return <td />;
  const [, passed, failed, unscored] = cell;
  if (passed + failed === 0) return <td class="muted">unscored</td>;
  const background = `linear-gradient(to right, var(--passes) ${percent(passed / (passed + failed))}, var(--fails) 0)`;
  return (
    <td style={{ background }} title={`${passed} passed, ${failed} failed, ${unscored} unscored`}>
      {`${passed}/${passed + failed}`}
    </td>
  );
}
