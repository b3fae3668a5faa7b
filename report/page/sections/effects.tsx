import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import type { MergeEvent } from "../../../workspace/log.ts";
import type { ModuleEffect } from "../../../workspace/outcomes.ts";
import { points, times } from "../../../workspace/wording.ts";
import type { Report } from "../../data/report.ts";
import { Chart, type Estimate, forest, spoken } from "../parts/chart.tsx";
import { Heading, Table } from "../parts/text.tsx";

export function Effects({ report }: { report: Report }): JSX.Element {
  const merge = report.merge as MergeEvent;
  const { design, tasks, conflicts, dropped } = merge;
  const effects = [...merge.effects, ...merge.interactions];
  const passRates = effects.map((effect) => estimateOf(effect, "passRate"));
  const costs = effects.map((effect) => estimateOf(effect, "cost"));
  const rulings = [
    ...conflicts.map(({ paths, resolution }) => ["conflict", paths.join(", "), resolution]),
    ...dropped.map(({ paths, reason }) => ["dropped", paths.join(", "), reason]),
  ];
  return (
    <>
      <Heading title="What each module adds" labels={merge}>
        Merging ran {design.cells} of the {2 ** design.modules.length} ways to switch the modules' edits on and off, on{" "}
        {counted(tasks, "validation task")}. A row with × is how much one module's effect changes when the other is on.
        Grey intervals include no change.
      </Heading>
      <div class="card">
        <div class="halves">
          <div>
            <h3>Pass rate, in points</h3>
            <Chart label={spoken(passRates)} of={merge} plot={(width) => forest(passRates, "points", width)} />
          </div>
          <div>
            <h3>Cost of a rollout, as a multiple</h3>
            <Chart label={spoken(costs)} of={merge} plot={(width) => forest(costs, "cost", width)} />
          </div>
        </div>
        {rulings.length > 0 && <Table head={["In the merge", "Files", "Why"]} rows={rulings} />}
      </div>
    </>
  );
}

function estimateOf(effect: ModuleEffect, measure: "passRate" | "cost"): Estimate {
  const name = effect.modules.join(" × ");
  return { ...effect[measure], name, text: `${name}: ${(measure === "cost" ? times : points)(effect[measure])}` };
}
