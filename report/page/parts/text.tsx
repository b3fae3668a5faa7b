import type { ComponentChildren, JSX } from "preact";
import { compact, dollars, percent } from "../../../kernel/support/format.ts";
import type { Interval } from "../../../measure/stats/paired.ts";
import type { Unit } from "../../data/progress.ts";
import type { Labels } from "../../data/rows.ts";

export function LabelTags({ of }: { of: Partial<Labels> }): JSX.Element {
  return (
    <>
      {of.simulated && (
        <span class="tag caution" title="The solver was sim, not a real model. This is no benchmark result.">
          simulated
        </span>
      )}
      {of.synthesizedTests && (
        <span class="tag caution" title="A model wrote the tests that scored some of these trials.">
          synthesized tests
        </span>
      )}
    </>
  );
}

/** A section's title, its labels, and a line on how to read it. */
export function Heading(props: { title: string; labels: Partial<Labels>; children: ComponentChildren }): JSX.Element {
  return (
    <>
      <h2>
        {props.title} <LabelTags of={props.labels} />
      </h2>
      <p class="lede">{props.children}</p>
    </>
  );
}

export function Table({ head, rows }: { head: string[]; rows: ComponentChildren[][] }): JSX.Element {
  return (
    <div class="scroll">
      <table class="figures">
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column} data-label={head[column]}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Such as "42% (35% to 49%)". */
export function rate({ mean, low, high }: Interval): string {
  return `${percent(mean)} (${percent(low)} to ${percent(high)})`;
}

export function amount(value: number, unit: Unit): string {
  return unit === "usd" ? dollars(value) : `${compact(value)} tokens`;
}

/** A side of zero only if the whole interval is on it. */
export function toneOf({ low, high }: Interval, zero = 0): "good" | "bad" | "open" {
  if (low > zero) return "good";
  return high < zero ? "bad" : "open";
}
