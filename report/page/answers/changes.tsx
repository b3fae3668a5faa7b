import type { JSX } from "preact";
import { counted } from "../../../kernel/support/format.ts";
import { MODULES } from "../../../modules/contract.ts";
import type { ReportedEvaluation } from "../../data/evaluations.ts";
import type { Report } from "../../data/report.ts";
import { EditLink, FindingLink } from "../parts/links.tsx";

const MAX_EDITS = 6;
const MAX_FINDINGS = 3;

/** The edits in the release that was evaluated, or else in the last one made, or else those that were accepted. */
export function Changes({ report, evaluation }: { report: Report; evaluation?: ReportedEvaluation }): JSX.Element {
  const { edits, merge } = report;
  if (evaluation?.isFolder) return <p>This harness came from a folder, so the log holds none of its edits.</p>;
  const tag = (evaluation ?? merge?.releases.at(-1))?.tag;
  const branch = MODULES.find((module) => module === evaluation?.release.name);
  const kept = edits.filter(({ verdict, releases, module, at = "" }) => {
    if (tag) return releases.includes(tag);
    return (
      at <= (evaluation?.at ?? at) &&
      (branch ? module === branch && ["accepted", "dropped"].includes(verdict) : verdict === "accepted")
    );
  });
  // As `lorimer status` counts them.
  const tried = edits.filter(({ module }) => module !== "integration").length;
  const byMerge = kept.filter(({ module }) => module === "integration").length;
  if (kept.length === 0) return <Candidates report={report} tried={tried} />;
  return (
    <>
      <p>
        Of {counted(tried, "edit")} that the search tried, <b>{kept.length - byMerge}</b>{" "}
        {kept.length - byMerge === 1 ? "is" : "are"} {tag ? `in ${tag}` : "accepted"}.
        {byMerge > 0 && ` Merging added ${byMerge}.`}
      </p>
      <ul class="changes">
        {kept.slice(0, MAX_EDITS).map((edit) => (
          <li key={edit.id}>
            <span class="module">{edit.module}</span>
            <div>
              <EditLink edit={edit} />
              {kept.length <= MAX_FINDINGS && edit.finding && (
                <small title={edit.finding.summary}>For: {edit.finding.summary}</small>
              )}
            </div>
          </li>
        ))}
      </ul>
      {kept.length > MAX_EDITS && <a href="#edits">and {kept.length - MAX_EDITS} more</a>}
    </>
  );
}

function Candidates({ report: { traces, evaluations }, tried }: { report: Report; tried: number }): JSX.Element {
  const findings = traces.findings.slice(0, MAX_FINDINGS);
  const opening = evaluations.length > 0 ? "The log holds no edit of that harness" : "Nothing yet";
  return (
    <>
      <p>
        <b>{opening}</b>
        {tried > 0 && `, with ${counted(tried, "edit")} tried`}. {findings.length > 0 && "The traces point here:"}
      </p>
      <ul class="changes wrapped">
        {findings.map((finding) => (
          <li key={finding.id}>
            <span class="module">{finding.module}</span>
            <div>
              <FindingLink finding={finding} />
              <small>Seen in {counted(finding.tasks.length, "task")}</small>
            </div>
          </li>
        ))}
      </ul>
    </>
  );
}
