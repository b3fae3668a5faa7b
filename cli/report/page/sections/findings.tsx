import type { JSX } from "preact";
import type { Report } from "../../../../evolve/report/report.ts";
import { counted } from "../../../../kernel/support/format.ts";
import type { Finding } from "../../../../mining/finding.ts";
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
          <span>Basis</span>
          <span>Module</span>
          <span>Finding</span>
          <span>Tasks</span>
          <span>Failures</span>
          <span>Successes</span>
        </div>
        {findings.map((finding) => (
          <Row key={`${finding.module} ${finding.basis} ${finding.summary}`} finding={finding} />
        ))}
      </div>
    </>
  );
}

function Row({ finding }: { finding: Finding }): JSX.Element {
  const { basis, module, hook, summary, tasks, contrast, advice, error, citations } = finding;
  return (
    <details>
      <summary class="finding-row">
        <span class={basis === "observed" ? "tag rejected" : "tag"}>{basis === "observed" ? "cause" : "risk"}</span>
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
