import type { JSX } from "preact";
import type { Citation } from "../../../mining/detect/finding.ts";
import type { ReportedEdit } from "../../data/edits.ts";
import type { Report } from "../../data/report.ts";
import type { ReportedFinding } from "../../data/traces.ts";
import { anchorOf, trialAddress } from "./address.tsx";

export function EditLink({ edit }: { edit: ReportedEdit }): JSX.Element {
  return (
    <a href={`#${anchorOf("edit", edit.id)}`} title={edit.title}>
      {edit.title}
    </a>
  );
}

export function FindingLink({ finding }: { finding: ReportedFinding }): JSX.Element {
  return <a href={`#${anchorOf("finding", finding.id)}`}>{finding.summary}</a>;
}

export function VerdictTag({ edit: { verdict } }: { edit: ReportedEdit }): JSX.Element {
  return <span class={`tag ${verdict}`}>{verdict === "pending" ? "under test" : verdict}</span>;
}

/** Draws nothing if there are none. */
export function EditList({ title, edits }: { title: string; edits: ReportedEdit[] }): JSX.Element | null {
  if (edits.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      {edits.map((edit) => (
        <p key={edit.id}>
          <VerdictTag edit={edit} /> <EditLink edit={edit} />
        </p>
      ))}
    </>
  );
}

export function Quotes({ citations }: { citations: Citation[] }): JSX.Element {
  return (
    <>
      {citations.map(({ trial, step, quote }, index) => (
        <a key={index} class="quote" href={trialAddress(trial, step)}>
          {`Read ${trial} at step ${step}`}
          {quote && <pre>{quote}</pre>}
        </a>
      ))}
    </>
  );
}

/** The report's finding of the trouble that an edit was written for. A model words its own afresh, so the symptom may have to do. */
export function findingOf({ finding }: ReportedEdit, { traces }: Report): ReportedFinding | undefined {
  const alike = traces.findings.filter(({ symptom }) => symptom === finding?.symptom);
  const wording = (summary = ""): string => summary.replace(/\d+/g, "");
  return (
    alike.find(({ summary }) => wording(summary) === wording(finding?.summary)) ??
    alike.find(({ hook }) => hook === finding?.hook)
  );
}

/** The steps that its author was shown, or where the log has none, others with the same trouble. */
export function quotesOf(edit: ReportedEdit, report: Report): Citation[] {
  return edit.finding?.citations?.length ? edit.finding.citations : (findingOf(edit, report)?.citations ?? []);
}
