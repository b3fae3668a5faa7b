import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { groupBy, mean } from "../../../kernel/support/collections.ts";
import { counted, percent } from "../../../kernel/support/format.ts";
import type { Cell, Column, Grid } from "../../data/grid.ts";
import type { Report } from "../../data/report.ts";
import { taskAddress, trialAddress } from "../parts/address.tsx";
import { Heading } from "../parts/text.tsx";

const PAGE = 200;
const SPLITS = ["train", "validation", "test", "in no split"];
const WIDTH = 1000;

export function TaskGrid({ report }: { report: Report }): JSX.Element {
  const { grid } = report;
  const bySplit = groupBy(grid.tasks, ({ split }): string => split ?? "in no split");
  const splits = SPLITS.filter((split) => bySplit.has(split));
  const [filter, setFilter] = useState("");
  // Fixed at first sight, so that a split which turns up later does not take its place.
  const [split, choose] = useState(splits[0]);
  const wanted = filter.trim().toLowerCase();
  const tasks = wanted
    ? grid.tasks.filter(({ name }) => name.toLowerCase().includes(wanted))
    : (bySplit.get(split ?? "") ?? grid.tasks);
  return (
    <>
      <Heading title="Tasks by harness" labels={report}>
        Passes (blue) out of attempts. Columns can cover different tasks, so compare along a row. A cell of a training
        task opens one of its trials, and a task's name lists them all.
        {report.sealed > 0 && ` Left out until lorimer eval: ${counted(report.sealed, "trial")} of test tasks.`}
      </Heading>
      <div class="card">
        <div class="controls">
          {splits.join() !== "in no split" && (
            <label>
              Split
              <select disabled={wanted !== ""} onChange={(event) => choose(event.currentTarget.value)}>
                {splits.map((name) => (
                  <option key={name} selected={name === split}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
          )}
          <label>
            Filter
            <input
              type="search"
              placeholder="a task of any split"
              onInput={(event) => setFilter(event.currentTarget.value)}
            />
          </label>
        </div>
        <SplitTable grid={{ ...grid, tasks }} namesSplits={wanted !== ""} />
      </div>
    </>
  );
}

function SplitTable({
  grid: { columns, tasks, readable },
  namesSplits,
}: {
  grid: Grid;
  namesSplits: boolean;
}): JSX.Element {
  const [limit, setLimit] = useState(PAGE);
  const cells = tasks.flatMap((task) => task.cells);
  const used = [...groupBy(cells, ([column]) => column)].sort(([a], [b]) => a - b);
  const showsModel = columns.some(({ model, imported }) => imported || model !== columns[0]?.model);
  const trials = groupBy(readable, ({ task, column }) => `${column} ${task}`);
  const addressOf = (task: string, column: number): string => {
    const trial = trials.get(`${column} ${task}`)?.[0];
    return trial ? trialAddress(trial.name) : taskAddress(task);
  };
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
          {tasks.slice(0, limit).map(({ name, split, cells }) => (
            <tr key={name}>
              <th scope="row">
                <a href={taskAddress(name)}>{name}</a>
                {namesSplits && split && <span class="muted"> {split}</span>}
              </th>
              {used.map(([column]) => (
                <Score key={column} cell={cells.find(([own]) => own === column)} address={addressOf(name, column)} />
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
      <small>{rates.length > 0 ? `${percent(mean(rates))} on ${counted(rates.length, "task")}` : "unscored"}</small>
    </th>
  );
}

function Score({ cell, address }: { cell?: Cell; address: string }): JSX.Element {
  if (!cell) return <td />;
  const [, passed, failed, unscored] = cell;
  if (passed + failed === 0)
    return (
      <td class="muted">
        <a class="score" href={address}>
          unscored
        </a>
      </td>
    );
  const background = `linear-gradient(to right, var(--passes) ${percent(passed / (passed + failed))}, var(--fails) 0)`;
  return (
    <td style={{ background }} title={`${passed} passed, ${failed} failed, ${unscored} unscored`}>
      <a class="score" href={address}>{`${passed}/${passed + failed}`}</a>
    </td>
  );
}
