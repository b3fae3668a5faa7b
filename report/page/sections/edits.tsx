import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../../kernel/support/format.ts";
import type { Interval } from "../../../measure/stats/paired.ts";
import { points } from "../../../workspace/wording.ts";
import type { ReportedEdit } from "../../data/edits.ts";
import type { Report } from "../../data/report.ts";
import { Heading, LabelTags, toneOf } from "../parts/text.tsx";

const VERDICTS = ["accepted", "pruned", "rejected", "undecided"];

export function Edits({ report }: { report: Report }): JSX.Element {
  const edits = report.edits.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const ends = edits.flatMap(({ evidence }) => [evidence?.passRate?.low ?? 0, evidence?.passRate?.high ?? 0]);
  const widest = Math.max(0.01, ...ends.map(Math.abs));
  return (
    <>
      <Heading title="Every edit" labels={report}>
        Open one for its finding, gates, flipped tasks and diff. The gates pick edits by these same estimates, so those
        of accepted edits lean high.
      </Heading>
      <div class="card list">
        <div class="edit-row muted" aria-hidden="true">
          <span>Verdict</span>
          <span>Module</span>
          <span>Edit</span>
          <span>Trials reached</span>
          <span>Pass rate on validation</span>
        </div>
        {edits.map((edit) => (
          <Edit key={edit.id} edit={edit} widest={widest} />
        ))}
      </div>
    </>
  );
}

export function EditLink({ edit }: { edit: ReportedEdit }): JSX.Element {
  const open = (): void => document.getElementById(anchorOf(edit))?.closest("details")?.setAttribute("open", "");
  return (
    <a href={`#${anchorOf(edit)}`} onClick={open} title={edit.title}>
      {edit.title}
    </a>
  );
}

function Edit({ edit, widest }: { edit: ReportedEdit; widest: number }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { verdict, module, title, evidence, gates } = edit;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary id={anchorOf(edit)} class="edit-row">
        <span class={`tag ${verdict}`}>{verdict}</span>
        <span class="module">{module}</span>
        <span>{title}</span>
        <span>{evidence && `${evidence.reach.reached} of ${evidence.reach.trials}`}</span>
        {evidence?.passRate ? (
          <span class="estimate">
            <Range of={evidence.passRate} widest={widest} />
            {points(evidence.passRate)}
          </span>
        ) : (
          <span class="muted">
            {evidence || verdict === "accepted"
              ? "decided by replay, for free"
              : `ended at the ${gates.at(-1)?.gate ?? "first"} gate`}
          </span>
        )}
      </summary>
      {isOpen && <Evidence edit={edit} />}
    </details>
  );
}

function Evidence({ edit }: { edit: ReportedEdit }): JSX.Element {
  const { finding, rationale, gates, evidence, diff, round, proposer, id } = edit;
  const flipped = Object.entries(evidence?.flipped ?? {}).filter(([, tasks]) => tasks.length > 0);
  return (
    <div class="halves evidence">
      <div>
        <h3>Finding</h3>
        <p>
          {finding
            ? `${finding.summary} (${finding.hook}, ${counted(finding.tasks, "task")})`
            : "It answers no finding."}
        </p>
        <h3>Rationale</h3>
        <p>{rationale}</p>
        <h3>
          Gates <LabelTags of={edit} />
        </h3>
        <dl class="gates">
          {gates.flatMap(({ gate, passed, reasons }) => [
            <dt key={gate} class={passed ? "good" : "bad"}>{`${passed ? "✓" : "✕"} ${gate}`}</dt>,
            <dd key={`${gate} reasons`}>{reasons.join("\n") || (passed ? "passed" : "not passed")}</dd>,
          ])}
        </dl>
        {evidence && <h3>Flipped tasks</h3>}
        {flipped.map(([way, tasks]) => (
          <p key={way}>
            <b class={way === "fixed" ? "good" : "bad"}>{way}</b> {tasks.join(", ")}
          </p>
        ))}
        {evidence && flipped.length === 0 && <p>None with enough support.</p>}
        <p class="muted">
          {[id, round !== undefined && `round ${round}`, `proposed by ${proposer}`].filter(Boolean).join(" · ")}
        </p>
      </div>
      <pre class="diff">
        {diff
          .trimEnd()
          .split("\n")
          .map((line, index) => (
            <span key={index} class={kindOf(line)}>{`${line}\n`}</span>
          ))}
      </pre>
    </div>
  );
}

/** An interval in a line of text, on a scale that all the edits share. */
function Range({ of, widest }: { of: Interval; widest: number }): JSX.Element {
  const at = (share: number): string => `${50 + (46 * share) / widest}%`;
  return (
    <svg class={toneOf(of)} width="110" height="16" aria-hidden="true">
      <line x1="50%" x2="50%" y1="0" y2="16" stroke="var(--muted)" />
      <line x1={at(of.low)} x2={at(of.high)} y1="8" y2="8" stroke="currentColor" stroke-width="2" />
      <circle cx={at(of.mean)} cy="8" r="3.5" fill="currentColor" />
    </svg>
  );
}

function kindOf(line: string): string | undefined {
  if (/^(---|\+\+\+|@@) /.test(line)) return "muted";
  return { "+": "added", "-": "removed" }[line.charAt(0)];
}

function anchorOf({ id }: ReportedEdit): string {
  return `edit-${encodeURIComponent(id)}`;
}
