import type { JSX } from "preact";
import { sum } from "../../../kernel/support/collections.ts";
import { counted } from "../../../kernel/support/format.ts";
import { kindOfFinding } from "../../../mining/detect/finding.ts";
import type { Loss } from "../../../mining/losses.ts";
import type { Report } from "../../data/report.ts";
import type { ReportedFinding } from "../../data/traces.ts";
import { anchorOf, Row, trialAddress } from "../parts/address.tsx";
import { EditList, findingOf, Quotes } from "../parts/links.tsx";
import { Heading } from "../parts/text.tsx";

export function Findings({ report }: { report: Report }): JSX.Element {
  const { traces } = report;
  const { read, readable, findings, losses } = traces;
  const failed = sum(losses.map((loss) => loss.failed));
  const unexplained = sum(losses.map((loss) => loss.unexplained));
  return (
    <>
      <Heading title="What goes wrong" labels={traces}>
        What the detectors find in {counted(read, "trial")}
        {read < readable && `, a sample of ${readable.toLocaleString("en")}; lorimer mine reads them all`}. A cause goes
        with failure more often than chance would have it. A risk was seen, but not shown to matter. Waste is steps that
        successes did not need. {failed > 0 && `Unexplained: ${unexplained} of the ${counted(failed, "failure")}.`}
      </Heading>
      {losses.length > 0 && (
        <div class="card list">
          <div class="row loss-row muted" aria-hidden="true">
            <span>What did not pass</span>
            <span>Failed</span>
            <span>Unscored</span>
            <span>Unexplained</span>
          </div>
          {losses.map((loss) => (
            <LossRow key={loss.type} loss={loss} />
          ))}
        </div>
      )}
      {findings.length > 0 && (
        <div class="card list">
          <div class="row finding-row muted" aria-hidden="true">
            <span>Kind</span>
            <span>Module</span>
            <span>Finding</span>
            <span>Tasks</span>
            <span>In failures</span>
            <span>In successes</span>
          </div>
          {findings.map((finding) => (
            <FindingRow key={finding.id} finding={finding} report={report} />
          ))}
        </div>
      )}
    </>
  );
}

function LossRow({ loss }: { loss: Loss }): JSX.Element {
  const { type, summary, failed, unscored, unexplained, reasons, causes } = loss;
  const cells = (
    <>
      <span class="main">{summary}</span>
      <span data-label="Failed">{failed}</span>
      <span data-label="Unscored">{unscored}</span>
      <span data-label="Unexplained">{unexplained}</span>
    </>
  );
  return (
    <Row id={anchorOf("loss", type)} kind="loss-row" summary={cells}>
      <div class="evidence">
        {reasons.map(({ text, trials, trial }) => (
          <a key={trial} class="quote" href={trialAddress(trial, "tests")}>
            {`${counted(trials, "trial")}, such as ${trial}`}
            <pre>{text}</pre>
          </a>
        ))}
        {causes.map((cause) => (
          <p key={cause.summary}>{`Cause in ${counted(cause.trials, "trial")}: ${cause.summary}`}</p>
        ))}
      </div>
    </Row>
  );
}

function FindingRow({ finding, report }: { finding: ReportedFinding; report: Report }): JSX.Element {
  const { id, module, hook, summary, tasks, contrast, advice, error, citations } = finding;
  const kind = kindOfFinding(finding);
  const cells = (
    <>
      <span class={kind === "cause" || kind === "crash" ? "tag rejected" : "tag"}>{kind}</span>
      <span class="module">{module}</span>
      <span class="main">{summary}</span>
      <span data-label="Tasks">{tasks.length}</span>
      <span data-label="In failures">{contrast && `${contrast.failures.showing} of ${contrast.failures.of}`}</span>
      <span data-label="In successes">{contrast && `${contrast.successes.showing} of ${contrast.successes.of}`}</span>
    </>
  );
  return (
    <Row id={anchorOf("finding", id)} kind="finding-row" summary={cells}>
      <div class="evidence">
        <p>
          At the hook <code>{hook}</code>. {advice && `Try: ${advice}`}
        </p>
        {error && <pre>{error}</pre>}
        <Quotes citations={citations} />
        <EditList
          title="Edits written for it"
          edits={report.edits.filter((edit) => findingOf(edit, report) === finding)}
        />
      </div>
    </Row>
  );
}
