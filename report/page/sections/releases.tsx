import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { percent } from "../../../kernel/support/format.ts";
import type { EvalEvent, MergeEvent } from "../../../workspace/log.ts";
import type { Finalist, Score } from "../../../workspace/outcomes.ts";
import { contentsOf, labels, points, sideOf, times, UNMEASURED } from "../../../workspace/wording.ts";
import type { Unit } from "../../data/progress.ts";
import type { Report } from "../../data/report.ts";
import { STANDINGS } from "../../data/wording.ts";
import { Chart, costAxis, RATE_AXIS } from "../parts/chart.tsx";
import { Heading, Table } from "../parts/text.tsx";

export function Releases({ report }: { report: Report }): JSX.Element {
  const { merge, evaluations, units } = report;
  const baseScore = merge?.base.score;
  return (
    <>
      <Heading title="The Pareto front and the releases" labels={report}>
        The merge's finalists on fresh validation rollouts. Those on the front are blue: no other one both costs less
        and passes more.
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
              namesOf(finalist, merge) ? <b>{namesOf(finalist, merge)}</b> : STANDINGS[finalist.standing],
              contentsOf(finalist),
              points(finalist.change.passRate),
              times(finalist.change.cost),
            ])}
          />
        </div>
      )}
      {evaluations.length > 0 && (
        <div class="card">
          <h3>Every evaluation on held-out tasks</h3>
          <Table
            head={["Harness", "Against", "Model", "Tasks", "Look", "Pass rate", "Change", "On new tasks", "On these"]}
            rows={evaluations.flatMap(rowsOf)}
          />
          <Families evaluation={evaluations.at(-1) as EvalEvent} />
        </div>
      )}
    </>
  );
}

function Families({ evaluation }: { evaluation: EvalEvent }): JSX.Element {
  const families = evaluation.byFamily.toSorted((a, b) => b.release - b.base - (a.release - a.base));
  const stroke = ({ base, release }: (typeof families)[number]): string =>
    `var(--${release < base ? "bad" : "accent"})`;
  const plot = (): Plot.PlotOptions => ({
    height: 22 * families.length + 36,
    marginLeft: 200,
    marginTop: 30,
    x: { ...RATE_AXIS, label: null, domain: [0, 1], axis: "top", inset: 8 },
    y: { domain: families.map(({ family }) => family), label: null, tickSize: 0 },
    marks: [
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
  const title = `By family: from ${evaluation.base.name} (ring) to ${evaluation.release.name} (dot)`;
  return (
    <>
      <h3>{title}</h3>
      <div class="scroll tall">
        <Chart label={title} of={evaluation} plot={plot} />
      </div>
    </>
  );
}

function rowsOf(evaluation: EvalEvent): (string | number)[][] {
  const { release, base, model, tasks, looks, change, verdict, onTheseTasks, imported } = evaluation;
  const here = verdict === "withheld" ? verdict : onTheseTasks ? sideOf(onTheseTasks) : "";
  const rates = `${percent(base.score.passRate)} → ${percent(release.score.passRate)}`;
  const solver = model + labels(evaluation);
  const own = [release.name, base.name, solver, tasks, looks, rates, points(change.passRate), verdict, here];
  if (!imported) return [own];
  const rival = `${imported.agent} with ${imported.model}`;
  const theirs = `${percent(imported.passRate)} for that job`;
  return [
    own,
    [release.name, rival, solver, imported.tasks, looks, theirs, points(imported.change), imported.verdict, ""],
  ];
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
