import { type ChangeObject, diffWordsWithSpace } from "diff";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { counted, percent } from "../../../kernel/support/format.ts";
import type { Report } from "../../data/report.ts";
import type { Excerpt, Parting } from "../../data/traces.ts";
import { trialAddress } from "../parts/address.tsx";
import { Heading } from "../parts/text.tsx";

/** Texts that differ in more words than this are not alike, and marks would only clutter them. */
const MAX_EDITS = 16;

export function Pairs({ report: { traces } }: { report: Report }): JSX.Element {
  // The pair itself is kept, since a newer report may have another for its task, or none.
  const [pair, setPair] = useState(traces.pairs[0] as Parting);
  const pairs = [...new Map([...traces.pairs, pair].map((one) => [one.task, one])).values()];
  const { rows, omitted, success, failure, borrowed, parting } = pair;
  return (
    <>
      <Heading title="Where success and failure part" labels={traces}>
        The two rollouts of a task that are most alike, step against step. Small differences are marked, and a step's
        number opens its whole trial there. No step of a validation or test task is ever shown.
      </Heading>
      <div class="card">
        <div class="controls">
          <label>
            Task
            <select onChange={(event) => setPair(pairs[event.currentTarget.selectedIndex] as Parting)}>
              {pairs.map((one) => (
                <option
                  key={one.task}
                  selected={one === pair}
                >{`${one.task} (${percent(one.closeness)} alike)`}</option>
              ))}
            </select>
          </label>
          <label>
            <input type="checkbox" /> Unfold long steps
          </label>
        </div>
        <div class="pair">
          <h3>
            <span class="tag passed">passed</span> <a href={trialAddress(success, parting?.success)}>{success}</a>{" "}
            {borrowed && "(under another harness)"}
          </h3>
          <h3>
            <span class="tag failed">failed</span> <a href={trialAddress(failure, parting?.failure)}>{failure}</a>
          </h3>
          {omitted.before > 0 && <p class="across muted">{counted(omitted.before, "earlier step")}</p>}
          {rows.flatMap((row, index) => [
            row.parts && (
              <p key="parts" class="across parts">
                They part here
              </p>
            ),
            <Step key={`${index} success`} trial={success} step={row.success} other={row.failure} />,
            <Step key={`${index} failure`} trial={failure} step={row.failure} other={row.success} />,
          ])}
          {omitted.after > 0 && <p class="across muted">{counted(omitted.after, "later step")}</p>}
        </div>
      </div>
    </>
  );
}

function Step({ trial, step, other }: { trial: string; step?: Excerpt; other?: Excerpt }): JSX.Element {
  if (!step) return <div class="step absent">no matching step</div>;
  return (
    <div class="step">
      <small>
        <a href={trialAddress(trial, step.id)}>step {step.id}</a>{" "}
        {step.exitCode ? <b class="bad">exit {step.exitCode}</b> : undefined}
      </small>
      <pre>{marked(step.action, other?.action)}</pre>
      {step.output && <pre class="muted">{marked(step.output, other?.output)}</pre>}
    </div>
  );
}

function marked(text: string, other = text): (string | JSX.Element)[] {
  const changes: ChangeObject<string>[] = diffWordsWithSpace(other, text, { maxEditLength: MAX_EDITS }) ?? [];
  const shared = changes.filter(({ added, removed }) => !added && !removed).map(({ value }) => value);
  if (shared.join("").length < text.length / 2) return [text];
  return changes
    .filter(({ removed }) => !removed)
    .map(({ added, value }, index) => (added ? <mark key={index}>{value}</mark> : value));
}
