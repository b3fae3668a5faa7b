import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { compact } from "../../../kernel/support/format.ts";
import type { Interval } from "../../../measure/stats/paired.ts";
import { signed } from "../../../workspace/wording.ts";
import type { Unit } from "../../data/progress.ts";
import { toneOf } from "./text.tsx";

const MIN_WIDTH = 300;

interface ChartProps {
  /** What a screen reader hears. */
  label: string;
  /** The chart is drawn again only when this or its width changes. */
  of: unknown;
  plot(): Plot.PlotOptions;
}

export function Chart({ label, of, plot }: ChartProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    let drawnAt = 0;
    const draw = (): void => {
      if (element.clientWidth === drawnAt) return;
      drawnAt = element.clientWidth;
      element.replaceChildren(
        Plot.plot({ width: Math.max(MIN_WIDTH, drawnAt), style: { font: "inherit", overflow: "visible" }, ...plot() }),
      );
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
  ticks: [0.1, 0.25, 0.5, 0.8, 1, 1.25, 2, 4, 10],
  tickFormat: (ratio: number) => `${ratio}x`,
} satisfies Plot.ScaleOptions;
const POINTS_AXIS = {
  nice: true,
  ticks: 6,
  tickFormat: (share: number) => (share === 0 ? "0" : signed(share).replace(/\.0$/, "")),
};

/** Estimates with their intervals against a line of no change. A cost is a ratio, and is good when it falls. */
export function forest(estimates: readonly Estimate[], kind: "points" | "cost", marginLeft: number): Plot.PlotOptions {
  const zero = kind === "cost" ? 1 : 0;
  const colour = ({ mean, low, high }: Interval): string =>
    `var(--${toneOf(kind === "cost" ? { mean, low: 1 - high, high: 1 - low } : { mean, low, high })})`;
  const [least, most] = [
    Math.min(0.8, ...estimates.map(({ low }) => low)),
    Math.max(1.25, ...estimates.map(({ high }) => high)),
  ];
  const ticks = RATIO_AXIS.ticks.filter(
    (ratio) => ratio >= least && ratio <= most && (most / least < 6 || ![0.8, 1.25].includes(ratio)),
  );
  const axis = kind === "cost" ? { ...RATIO_AXIS, ticks, domain: [least, most] } : POINTS_AXIS;
  return {
    height: 28 * estimates.length + 30,
    marginLeft,
    marginTop: 4,
    marginBottom: 26,
    x: { ...axis, grid: true, label: null },
    y: { domain: estimates.map(({ name }) => name), label: null, tickSize: 0, axis: marginLeft > 20 ? "left" : null },
    marks: [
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

export function bars(rows: readonly { name: string; value: number; text: string }[]): Plot.PlotOptions {
  return {
    height: 32 * rows.length + 8,
    marginLeft: 130,
    marginRight: 130,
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
    ticks: 6,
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
