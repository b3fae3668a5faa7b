import type { JSX } from "preact";
import { chanceOf } from "../../../gates/benefit/describe.ts";
import { counted, percent } from "../../../kernel/support/format.ts";
import { RULE } from "../../../measure/decide/constants.ts";
import type { Interval } from "../../../measure/stats/paired.ts";
import { points } from "../../../workspace/wording.ts";
import type { ReportedEdit } from "../../data/edits.ts";
import type { Report } from "../../data/report.ts";
import { anchorOf, Row, taskAddress } from "../parts/address.tsx";
import { FindingLink, findingOf, Quotes, quotesOf, VerdictTag } from "../parts/links.tsx";
import { Heading, LabelTags, toneOf } from "../parts/text.tsx";

const VERDICTS = ["pending", "accepted", "dropped", "pruned", "undecided", "rejected"];

interface EditProps {
  edit: ReportedEdit;
  report: Report;
}

export function Edits({ report }: { report: Report }): JSX.Element {
  const edits = report.edits.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const ends = edits.flatMap(({ evidence }) => [evidence?.passRate?.low ?? 0, evidence?.passRate?.high ?? 0]);
  const widest = Math.max(0.01, ...ends.map(Math.abs));
  const byMerge = edits.filter(({ module }) => module === "integration").length;
  return (
    <>
      <Heading title="Every edit" labels={report}>
        The search tried {counted(edits.length - byMerge, "edit")}
        {byMerge > 0 && `, and merging ${byMerge} more`}. One is accepted once its chance of a gain reaches{" "}
        {percent(RULE.acceptAt)}. When the search ends, one short of that is still accepted if it stands to gain more
        than it risks, so a safe edit can be accepted at a lower chance than a risky one that stays undecided. Edits are
        picked by these estimates, so those of accepted edits lean high.
      </Heading>
      <div class="card list">
        <div class="row edit-row muted" aria-hidden="true">
          <span>Verdict</span>
          <span>Module</span>
          <span>Edit, and the reason for its verdict</span>
          <span>Acts in</span>
          <span>Change in pass rate during the search</span>
        </div>
        {edits.map((edit) => (
          <Row
            key={edit.id}
            id={anchorOf("edit", edit.id)}
            kind="edit-row"
            summary={<Summary edit={edit} widest={widest} />}
          >
            <Evidence edit={edit} report={report} />
          </Row>
        ))}
      </div>
    </>
  );
}

function Summary({ edit, widest }: { edit: ReportedEdit; widest: number }): JSX.Element {
  const { module, title, why, evidence } = edit;
  const isChanceUntold = evidence && evidence.pairs > 0 && !why.includes("Chance of a gain");
  return (
    <>
      <VerdictTag edit={edit} />
      <span class="module">{module === "integration" ? "by merge" : module}</span>
      <span class="main">
        {title}
        <small>
          {why} {isChanceUntold && edit.verdict !== "dropped" && `Chance of a gain ${chanceOf(evidence)}.`}
        </small>
      </span>
      <span data-label="Acts in">{evidence && `${evidence.reach.reached} of ${evidence.reach.trials} trials`}</span>
      {evidence?.passRate ? (
        <span class="estimate">
          <Range of={evidence.passRate} widest={widest} />
          {points(evidence.passRate)}
        </span>
      ) : (
        <span class="muted">not measured</span>
      )}
    </>
  );
}

function Evidence({ edit, report }: EditProps): JSX.Element {
  const { rationale, gates, evidence, without, releases, diff, round, proposer, id } = edit;
  const flipped = Object.entries(evidence?.flipped ?? {}).filter(([, tasks]) => tasks.length > 0);
  return (
    <div class="halves evidence">
      <div>
        <Origin edit={edit} report={report} />
        <h3>Why it should help</h3>
        <p>{rationale}</p>
        <h3>
          What the gates said <LabelTags of={edit} />
        </h3>
        <dl class="gates">
          {gates.flatMap(({ gate, passed, reasons }) => [
            <dt key={gate} class={passed ? "good" : "bad"}>{`${passed ? "✓" : "✕"} ${gate}`}</dt>,
            <dd key={`${gate} reasons`}>{reasons.join("\n") || (passed ? "passed" : "not passed")}</dd>,
          ])}
        </dl>
        {evidence && <h3>Tasks that it flipped</h3>}
        {flipped.map(([way, tasks]) => (
          <p key={way}>
            <b class={way === "fixed" ? "good" : "bad"}>{way}</b>
            {tasks.flatMap((task, index) => [
              index > 0 ? ", " : " ",
              <a key={task} href={taskAddress(task)}>
                {task}
              </a>,
            ])}
          </p>
        ))}
        {evidence && flipped.length === 0 && <p>None with enough support.</p>}
        {(without || releases.length > 0) && <h3>At the merge</h3>}
        {without?.passRate && <p>Taking it out changed the pass rate by {points(without.passRate)}.</p>}
        {releases.length > 0 && <p>It was kept, and is in {releases.join(", ")}.</p>}
        <p class="muted byline">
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

function Origin({ edit, report }: EditProps): JSX.Element {
  const { finding } = edit;
  const listed = findingOf(edit, report);
  const isSame = listed?.summary === finding?.summary;
  return (
    <>
      <h3>The finding that it answers</h3>
      {finding ? (
        <p>
          {listed && isSame ? <FindingLink finding={listed} /> : finding.summary} (seen in{" "}
          {counted(finding.tasks, "task")} when it was written)
        </p>
      ) : (
        <p>None.</p>
      )}
      {listed && !isSame && (
        <p>
          Of the same kind: <FindingLink finding={listed} />
        </p>
      )}
      {listed && !finding?.citations?.length && (
        <small>The log does not hold the steps that its author saw. These show the same trouble.</small>
      )}
      <Quotes citations={quotesOf(edit, report)} />
    </>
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
