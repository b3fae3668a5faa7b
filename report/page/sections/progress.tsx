import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { percent } from "../../../kernel/support/format.ts";
import type { Point } from "../../data/progress.ts";
import type { Report } from "../../data/report.ts";
import { Chart, costAxis, Legend, RATE_AXIS } from "../parts/chart.tsx";
import { amount, Heading } from "../parts/text.tsx";

const COLOURS: Record<Point["stage"], string> = {
  "training batch": "var(--open)",
  validation: "var(--accent)",
  "held-out": "var(--violet)",
};

export function Progress({ report }: { report: Report }): JSX.Element {
  const stages = Object.entries(COLOURS).filter(([stage]) => report.progress.some((point) => point.stage === stage));
  return (
    <>
      <Heading title="Pass rate and cost against spend" labels={report}>
        Each training batch has its own tasks, so batches differ by luck too. A ring is the harness that a release was
        compared with, on the same tasks. Lines are 95% intervals.
      </Heading>
      <div class="card">
        <Legend entries={{ ...Object.fromEntries(stages), "edit accepted": "var(--good)" }} />
        <div class="halves">
          <Chart label="Pass rate against spend" of={report} plot={() => plotOf(report, "passRate")} />
          <Chart label="Cost of a rollout against spend" of={report} plot={() => plotOf(report, "cost")} />
        </div>
      </div>
    </>
  );
}

function plotOf({ progress, units, edits }: Report, measure: "passRate" | "cost"): Plot.PlotOptions {
  const format = (value: number): string => (measure === "cost" ? amount(value, units.rollout) : percent(value));
  const points = progress.flatMap(({ [measure]: value, ...point }) => {
    if (!value) return [];
    const range = point.isBase ? "" : ` (${format(value.low)} to ${format(value.high)})`;
    const title = `${point.name}\n${point.stage}: ${format(value.mean)}${range}\nafter ${amount(point.spent, units.spend)}`;
    return { ...point, ...value, title, colour: COLOURS[point.stage] };
  });
  const accepted = edits.filter(({ verdict }) => verdict === "accepted");
  const at = { x: "spent", y: "mean" };
  const fill = ({ isBase, colour }: (typeof points)[number]): string => (isBase ? "var(--card)" : colour);
  return {
    height: 280,
    marginLeft: 52,
    marginRight: 24,
    marginTop: 28,
    marginBottom: 40,
    x: { ...costAxis(units.spend, "Spent so far"), zero: true },
    y:
      measure === "cost"
        ? { ...costAxis(units.rollout, "Cost of a rollout"), zero: true, grid: true }
        : { ...RATE_AXIS, domain: [0, 1] },
    marks: [
      Plot.ruleX(accepted, {
        x: ({ spent }) => spent?.[units.spend],
        stroke: "var(--good)",
        strokeDasharray: "2 4",
        title: "title",
      }),
      Plot.ruleX(points, { x: "spent", y1: "low", y2: "high", stroke: "colour", strokeWidth: 2, strokeOpacity: 0.45 }),
      Plot.dot(points, { ...at, r: 4, fill, stroke: "colour", strokeWidth: 2, title: "title", tip: true }),
    ],
  };
}
