import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import type { MergeEvent } from "../../../workspace/log.ts";
import type { Finalist, Score } from "../../../workspace/outcomes.ts";
import { contentsOf, points, times, UNMEASURED } from "../../../workspace/wording.ts";
import type { ReportedEvaluation } from "../../data/evaluations.ts";
import { leadOf } from "../../data/headline.ts";
import type { Unit } from "../../data/progress.ts";
import type { Report } from "../../data/report.ts";
import { STANDINGS } from "../../data/wording.ts";
import { Chart, costAxis, namesAxis, RATE_AXIS } from "../parts/chart.tsx";
import { Heading, Table } from "../parts/text.tsx";

export function Releases({ report }: { report: Report }): JSX.Element {
  const { merge, units } = report;
  const evaluation = leadOf(report);
  const baseScore = merge?.base.score;
  return (
    <>
      <Heading title="The releases" labels={report}>
        Merging compares its best harnesses on the validation tasks, and releases three: lite for cost, medium for
        balance and heavy for pass rate. They may be the same one. A blue harness is one that no other beats on both
        cost and pass rate.
      </Heading>
      {merge?.unmeasured && (
        <div class="card">
          <p>{UNMEASURED}.</p>
          <Table head={["Release", "Modules"]} rows={merge.releases.map((one) => [one.tag, contentsOf(one)])} />
        </div>
      )}
      {merge && baseScore && (
        <div class="card halves wide-right">
          <Chart
            label="Pass rate against cost, for each finalist"
            of={merge}
            plot={() => frontOf(merge, baseScore, units.rollout)}
          />
          <Table
            head={["Release", "Modules", "Against the base", "Cost"]}
            rows={merge.finalists.map((finalist) => [
              namesOf(finalist, merge) ? (
                <b>{namesOf(finalist, merge)}</b>
              ) : finalist.standing === "lopsided" ? (
                STANDINGS.lopsided
              ) : (
                "not released"
              ),
              contentsOf(finalist),
              points(finalist.change.passRate),
              times(finalist.change.cost),
            ])}
          />
        </div>
      )}
      {evaluation && (
        <div class="card">
          <Families evaluation={evaluation} />
        </div>
      )}
    </>
  );
}

function Families({ evaluation }: { evaluation: ReportedEvaluation }): JSX.Element {
  const families = evaluation.byFamily.toSorted((a, b) => b.release - b.base - (a.release - a.base));
  const stroke = ({ base, release }: (typeof families)[number]): string =>
    `var(--${release < base ? "bad" : "accent"})`;
  const names = families.map(({ family }) => family);
  const plot = (width: number): Plot.PlotOptions => ({
    height: 22 * families.length + 36,
    marginLeft: namesAxis(names, width).marginLeft,
    marginTop: 30,
    x: { ...RATE_AXIS, label: null, domain: [0, 1], axis: "top", inset: 8, ticks: [0, 0.5, 1] },
    y: { domain: names },
    marks: [
      namesAxis(names, width).axis,
      Plot.ruleY(families, { y: "family", x1: "base", x2: "release", stroke, strokeWidth: 2 }),
      Plot.dot(families, {
        y: "family",
        x: "base",
        r: 4.5,
        fill: "var(--card)",
        stroke: "var(--open)",
        strokeWidth: 2,
      }),
      Plot.dot(families, { y: "family", x: "release", r: 4, fill: stroke }),
    ],
  });
  const title = `Pass rate in each family of unseen tasks, from ${evaluation.called.base} (ring) to ${evaluation.called.release} (dot)`;
  return (
    <>
      <h3>{title}</h3>
      <div class="scroll tall">
        <Chart label={title} of={evaluation} plot={plot} />
      </div>
    </>
  );
}

function frontOf(merge: MergeEvent, score: Score, unit: Unit): Plot.PlotOptions {
  const base = { cost: score[unit], rate: score.passRate };
  const finalists = merge.finalists.map((finalist) => ({
    cost: finalist.score[unit],
    rate: finalist.score.passRate,
    low: Math.max(0, base.rate + finalist.change.passRate.low),
    high: Math.min(1, base.rate + finalist.change.passRate.high),
    colour: finalist.standing === "front" ? "var(--accent)" : "var(--open)",
    onFront: finalist.standing === "front",
    name: namesOf(finalist, merge),
    title: `${finalist.modules.join(", ")}\n${points(finalist.change.passRate)}\ncost ${times(finalist.change.cost)}`,
  }));
  const front = finalists.filter(({ onFront }) => onFront).sort((a, b) => a.cost - b.cost);
  const at = { x: "cost", y: "rate" };
  const caption = { ...at, dx: -8, dy: -10, textAnchor: "end", stroke: "var(--card)", fill: "currentColor" } as const;
  return {
    height: 300,
    marginLeft: 48,
    marginTop: 28,
    marginBottom: 40,
    x: { ...costAxis(unit, "Cost of a rollout"), zero: true, insetRight: 12 },
    y: { ...RATE_AXIS, nice: true, insetBottom: 16 },
    marks: [
      Plot.ruleX(finalists, { x: "cost", y1: "low", y2: "high", stroke: "colour", strokeWidth: 2, strokeOpacity: 0.3 }),
      Plot.line(front, { ...at, stroke: "var(--accent)", curve: "step-after" }),
      Plot.dot([base], { ...at, r: 5, strokeWidth: 2 }),
      Plot.dot(finalists, { ...at, r: 6, fill: "colour", title: "title", tip: true }),
      Plot.text([{ ...base, name: "base" }, ...finalists], { ...caption, text: "name" }),
    ],
  };
}

function namesOf({ harness }: Finalist, { releases }: MergeEvent): string {
  return releases.flatMap((release) => (release.harness === harness ? release.name : [])).join(", ");
}
