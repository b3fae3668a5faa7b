import { type ChangeObject, diffWordsWithSpace } from "diff";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { counted, percent } from "../../../kernel/support/format.ts";
import type { Report } from "../../data/report.ts";
import type { Excerpt, Parting } from "../../data/traces.ts";
import { Heading } from "../parts/text.tsx";

/** Texts that differ in more words than this are not alike, and marks would only clutter them. */
const MAX_EDITS = 16;

export function Pairs({ report: { traces } }: { report: Report }): JSX.Element {
  const [task, setTask] = useState<string>();
  const pair = traces.pairs.find((one) => one.task === task) ?? (traces.pairs[0] as Parting);
  const { rows, omitted, success, failure, borrowed } = pair;
  return (
    <>
      <Heading title="Where success and failure part" labels={traces}>
        The two rollouts of a task that are most alike, step against step. Small differences are marked. No step of a
        validation or test task is ever shown.
      </Heading>
      <div class="card">
        <div class="controls">
          <label class="controls">
            Task
            <select onChange={(event) => setTask(traces.pairs[event.currentTarget.selectedIndex]?.task)}>
              {traces.pairs.map((one) => (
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
            <span class="tag accepted">passed</span> {success} {borrowed && "(under another harness)"}
          </h3>
          <h3>
            <span class="tag rejected">failed</span> {failure}
          </h3>
          {omitted.before > 0 && <p class="across muted">{counted(omitted.before, "earlier step")}</p>}
          {rows.flatMap((row, index) => [
            row.parts && (
              <p key="parts" class="across parts">
                They part here
              </p>
            ),
            <Step key={`${index} success`} step={row.success} other={row.failure} />,
            <Step key={`${index} failure`} step={row.failure} other={row.success} />,
          ])}
          <p class="across muted">
            {omitted.after > 0 && `${counted(omitted.after, "later step")}. `}In full:{" "}
            <code>lorimer mine --pair TASK</code>
          </p>
        </div>
      </div>
    </>
  );
}

function Step({ step, other }: { step?: Excerpt; other?: Excerpt }): JSX.Element {
  if (!step) return <div class="step absent">no matching step</div>;
  return (
    <div class="step">
      <small>
        step {step.id} {step.exitCode ? <b class="bad">exit {step.exitCode}</b> : undefined}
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
