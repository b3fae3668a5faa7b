import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { compact } from "../../../kernel/support/format.ts";
import type { Interval } from "../../../measure/stats/paired.ts";
import { signed } from "../../../workspace/wording.ts";
import type { Unit } from "../../data/progress.ts";
import { toneOf } from "./text.tsx";

const MIN_WIDTH = 240;
/** The width of one character of a label. */
const CHARACTER = 7;

interface ChartProps {
  /** What a screen reader hears. */
  label: string;
  /** The chart is drawn again only when this or its width changes. */
  of: unknown;
  plot(width: number): Plot.PlotOptions;
}

export function Chart({ label, of, plot }: ChartProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    let drawnAt = 0;
    const draw = (): void => {
      if (element.clientWidth === drawnAt) return;
      drawnAt = element.clientWidth;
      const width = Math.max(MIN_WIDTH, drawnAt);
      element.replaceChildren(Plot.plot({ width, style: { font: "inherit", overflow: "visible" }, ...plot(width) }));
    };
    draw();
    addEventListener("resize", draw);
    return () => removeEventListener("resize", draw);
  }, [of]);
  return <div ref={box} class="chart" role="img" aria-label={label} />;
}

export function Legend({ entries }: { entries: Record<string, string> }): JSX.Element {
  return (
    <p class="legend">
      {Object.entries(entries).map(([name, colour]) => (
        <span key={name}>
          <i style={{ background: colour }} /> {name}
        </span>
      ))}
    </p>
  );
}

export interface Estimate extends Interval {
  name: string;
  text: string;
}

/** Half and double lie equally far from no change. */
const RATIO_AXIS = {
  type: "log",
  inset: 12,
  tickFormat: (ratio: number) => `${ratio}x`,
} satisfies Plot.ScaleOptions;
const POINTS_AXIS = {
  nice: true,
  tickSpacing: 60,
  tickFormat: (share: number) => (share === 0 ? "0" : signed(share).replace(/\.0$/, "")),
};

/** Estimates with their intervals against a line of no change. A cost is a ratio, and is good when it falls. */
export function forest(estimates: readonly Estimate[], kind: "points" | "cost", width: number): Plot.PlotOptions {
  const { marginLeft, axis: names } = namesAxis(
    estimates.map(({ name }) => name),
    width,
  );
  const zero = kind === "cost" ? 1 : 0;
  const colour = ({ mean, low, high }: Interval): string =>
    `var(--${toneOf(kind === "cost" ? { mean, low: 1 - high, high: 1 - low } : { mean, low, high })})`;
  const [least, most] = [
    Math.min(0.8, ...estimates.map(({ low }) => low)),
    Math.max(1.25, ...estimates.map(({ high }) => high)),
  ];
  const isRoomy = (width - marginLeft) / Math.log(most / least) > 180;
  const ticks = (isRoomy ? [0.25, 0.5, 0.8, 1, 1.25, 2, 4] : [0.1, 0.5, 1, 2, 10]).filter(
    (ratio) => ratio >= least && ratio <= most,
  );
  const axis = kind === "cost" ? { ...RATIO_AXIS, ticks, domain: [least, most] } : POINTS_AXIS;
  return {
    height: (marginLeft > width / 3 ? 30 : 24) * estimates.length + 30,
    marginLeft,
    marginTop: 4,
    marginBottom: 26,
    x: { ...axis, grid: true, label: null },
    y: { domain: estimates.map(({ name }) => name) },
    marks: [
      names,
      Plot.ruleX([zero], { strokeOpacity: 0.6 }),
      Plot.ruleY(estimates, {
        y: "name",
        x1: "low",
        x2: "high",
        stroke: colour,
        strokeWidth: 3,
        strokeLinecap: "round",
      }),
      Plot.dot(estimates, {
        y: "name",
        x: "mean",
        fill: colour,
        r: 5.5,
        stroke: "var(--card)",
        title: "text",
        tip: true,
      }),
    ],
  };
}

export function spoken(estimates: readonly Estimate[]): string {
  return estimates.map(({ text }) => text).join("; ");
}

/** Names down the left side. They get at most two fifths of the width, and wrap or end in an ellipsis beyond it. */
export function namesAxis(names: readonly string[], width: number): { marginLeft: number; axis: Plot.Markish } {
  const room = Math.min(0.4 * width, CHARACTER * Math.max(...names.map((name) => name.length)));
  const most = Math.floor(room / CHARACTER);
  const shortened = (line: string): string => (line.length > most ? `${line.slice(0, most - 1)}…` : line);
  const tickFormat = (name: string): string =>
    name.length > most ? name.replace(" × ", " ×\n").split("\n").map(shortened).join("\n") : name;
  return { marginLeft: room + 14, axis: Plot.axisY({ label: null, tickSize: 0, tickFormat }) };
}

export function bars(rows: readonly { name: string; value: number; text: string }[]): Plot.PlotOptions {
  return {
    height: 32 * rows.length + 8,
    marginLeft: 12 + CHARACTER * Math.max(...rows.map(({ name }) => name.length)),
    marginRight: 12 + CHARACTER * Math.max(...rows.map(({ text }) => text.length)),
    marginTop: 4,
    marginBottom: 4,
    x: { axis: null },
    y: { domain: rows.map(({ name }) => name), label: null, tickSize: 0, padding: 0.25 },
    marks: [
      Plot.barX(rows, { y: "name", x: "value", fill: "var(--accent)", fillOpacity: 0.85, rx: 3 }),
      Plot.text(rows, { y: "name", x: "value", text: "text", dx: 8, textAnchor: "start" }),
    ],
  };
}

export function costAxis(unit: Unit, label: string): Plot.ScaleOptions {
  const tickFormat = (value: number): string => (unit === "usd" ? `$${value}` : compact(value));
  return {
    label: unit === "usd" ? label : `${label}, in tokens`,
    tickFormat,
    tickSpacing: 70,
    nice: true,
    labelArrow: "none",
  };
}

export const RATE_AXIS: Plot.ScaleOptions = {
  label: "Pass rate",
  tickFormat: ".0%",
  ticks: 5,
  grid: true,
  labelArrow: "none",
};
