import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import type { Report } from "../../data/report.ts";
import { bars, Chart } from "../parts/chart.tsx";
import { Heading, Table } from "../parts/text.tsx";

export function Corpus({ report }: { report: Report }): JSX.Element {
  const { funnel, screenedAgainst, difficulty } = report.corpus as NonNullable<Report["corpus"]>;
  const { found, valid, unvalidated, screenedOut, reviewedOut, chosen, splits } = funnel;
  const left: [string, number][] = [
    ["found", found],
    [unvalidated >= valid ? "not validated" : "after validation", valid],
    [screenedAgainst.length > 0 ? "after screening" : "not screened", valid - screenedOut],
    ["after review", valid - screenedOut - reviewedOut],
    ["in a split", chosen],
  ];
  const stages = left.map(([name, value], index) => {
    const lost = (left[index - 1]?.[1] ?? value) - value;
    return { name, value, text: lost > 0 ? `${value} (${lost} out)` : `${value}` };
  });
  const benchmarks = screenedAgainst.map(({ name }) => name).join(", ");
  return (
    <>
      <Heading title="The tasks, and how they were split" labels={{ simulated: difficulty?.simulated }}>
        Edits are written from train, chosen on validation and judged on test.{" "}
        {benchmarks
          ? `Screened for overlap with ${benchmarks}.`
          : "The tasks were not screened for overlap with a benchmark."}
        {unvalidated > 0 && ` lorimer corpus validate has not seen ${counted(unvalidated, "task")}.`}
        {difficulty && ` Difficulty is from ${counted(difficulty.attempts, "attempt")} by ${difficulty.model}.`}
      </Heading>
      <div class="card halves">
        <Chart
          label={stages.map(({ name, text }) => `${name}: ${text}`).join("; ")}
          of={funnel}
          plot={() => bars(stages)}
        />
        <Table
          head={["Split", "Tasks", "Families", ...(difficulty ? ["Easy", "Medium", "Hard"] : [])]}
          rows={Object.entries(splits).map(([split, { tasks, families, easy, medium, hard }]) => [
            split,
            tasks,
            families,
            ...(difficulty ? [easy, medium, hard] : []),
          ])}
        />
      </div>
    </>
  );
}
