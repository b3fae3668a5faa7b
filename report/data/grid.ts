import type { Split } from "../../corpus/manifest.ts";
import { groupBy, unique } from "../../kernel/support/collections.ts";
import { type Outcome, type Tally, tally } from "../../kernel/trial/trial.ts";
import type { Interval } from "../../measure/stats/paired.ts";
import { type Labels, labelsOf, passRateOf, type Row, readableOf } from "./rows.ts";

/** Tasks against harnesses. */
export interface Grid {
  columns: Column[];
  tasks: { name: string; split?: Split; cells: Cell[] }[];
  /** Every trial whose steps may be shown, failures first. One that has no column ran under a mixture of edits. */
  readable: { name: string; task: string; outcome: Outcome; column?: number }[];
}

/** A harness or an imported agent, under one model. */
export interface Column extends Tally, Labels {
  name: string;
  model: string;
  imported: boolean;
  tasks: number;
  /** The tasks that it both passed and failed. */
  mixed: number;
  passRate?: Interval;
}

/** Only the cells that have trials are kept, so the grid grows with the trials and no faster. */
export type Cell = [column: number, passed: number, failed: number, unscored: number];

/** A gate's arms are throwaway mixtures of edits. They get no column unless something else names them. */
export function gridOf(rows: readonly Row[], names: ReadonlyMap<string, string>): Grid {
  const run = new Set(rows.filter(({ measured }) => !measured).map(({ summary }) => summary.agent));
  const shown = rows.filter(({ summary }) => names.has(summary.agent) || run.has(summary.agent));
  const order = unique([...names.keys(), ...[...run].sort()]);
  const groups = [...groupBy(shown, solverOf).values()].sort(
    ([a], [b]) => order.indexOf(a?.summary.agent ?? "") - order.indexOf(b?.summary.agent ?? ""),
  );
  const columnOf = new Map(groups.flatMap((group, column) => group.map((row) => [row, column] as const)));
  const tasks = [...groupBy(shown, taskOf)].map(([name, trials]) => ({
    name,
    split: trials[0]?.split,
    cells: [...groupBy(trials, (row) => columnOf.get(row) as number)].map(([column, cell]): Cell => {
      const { passed, failed, unscored } = tally(cell);
      return [column, passed, failed, unscored];
    }),
  }));
  return {
    columns: groups.map((group) => describeColumn(group, names)),
    tasks: tasks.sort((a, b) => (a.name < b.name ? -1 : 1)),
    readable: readableOf(rows)
      .sort((a, b) => Number(b.outcome === "failed") - Number(a.outcome === "failed"))
      .map((row) => ({
        name: row.summary.name,
        task: row.summary.task,
        outcome: row.outcome,
        column: columnOf.get(row),
      })),
  };
}

function describeColumn(group: Row[], names: ReadonlyMap<string, string>): Column {
  const [{ summary }] = group as [Row];
  const imported = summary.origin === "imported";
  const tasks = [...groupBy(group, taskOf).values()].map(tally);
  return {
    name: names.get(summary.agent) ?? (imported ? summary.agent : `harness ${summary.agent.slice(0, 7)}`),
    model: summary.model,
    imported,
    tasks: tasks.length,
    mixed: tasks.filter(({ passed, failed }) => passed > 0 && failed > 0).length,
    passRate: passRateOf(group),
    ...tally(group),
    ...labelsOf(group),
  };
}

function solverOf({ summary }: Row): string {
  return `${summary.agent}\n${summary.model}`;
}

function taskOf({ summary }: Row): string {
  return summary.task;
}
