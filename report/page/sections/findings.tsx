import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import type { Finding } from "../../../mining/detect/finding.ts";
import type { Report } from "../../data/report.ts";
import { Heading } from "../parts/text.tsx";

export function Findings({ report: { traces } }: { report: Report }): JSX.Element {
  const { read, readable, findings } = traces;
  return (
    <>
      <Heading title="What goes wrong" labels={traces}>
        What the detectors find in {counted(read, "trace")}
        {read < readable && `, a sample of ${readable.toLocaleString("en")}; lorimer mine reads them all`}. A risk was
        seen, but not shown to cause failures.
      </Heading>
      <div class="card list">
        <div class="finding-row muted" aria-hidden="true">
          <span>Kind</span>
          <span>Module</span>
          <span>Finding</span>
          <span>Tasks</span>
          <span>In failures</span>
          <span>In successes</span>
        </div>
        {findings.map((finding) => (
          <Row key={`${finding.module} ${finding.basis} ${finding.summary}`} finding={finding} />
        ))}
      </div>
    </>
  );
}

function Row({ finding }: { finding: Finding }): JSX.Element {
  const { basis, module, hook, summary, tasks, contrast, advice, error, citations, symptom } = finding;
  const kind = basis === "predicted" ? "risk" : symptom === "wasted-steps" ? "waste" : "cause";
  return (
    <details>
      <summary class="finding-row">
        <span class={kind === "cause" ? "tag rejected" : "tag"}>{kind}</span>
        <span class="module">{module}</span>
        <span>{summary}</span>
        <span>{tasks.length}</span>
        <span>{contrast && `${contrast.failures.showing} of ${contrast.failures.of}`}</span>
        <span>{contrast && `${contrast.successes.showing} of ${contrast.successes.of}`}</span>
      </summary>
      <div class="evidence">
        <p>
          At the hook <code>{hook}</code>. {advice && `Try: ${advice}`}
        </p>
        {error && <pre>{error}</pre>}
        {citations.map(({ trial, step, quote }) => (
          <div key={`${trial}:${step}`}>
            <small>{`${trial}:${step}`}</small>
            <pre>{quote}</pre>
          </div>
        ))}
      </div>
    </details>
  );
}
