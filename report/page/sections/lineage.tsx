import type { JSX } from "preact";
import { MODULES } from "../../../modules/contract.ts";
import type { ReportedEdit } from "../../data/edits.ts";
import type { Report } from "../../data/report.ts";
import { EditLink } from "../parts/links.tsx";
import { Heading } from "../parts/text.tsx";

export function Lineage({ report }: { report: Report }): JSX.Element {
  const of = (module: string): ReportedEdit[] => report.edits.filter((edit) => edit.module === module);
  const modules = [...MODULES, ...(of("integration").length > 0 ? ["integration"] : [])];
  return (
    <>
      <Heading title="The edits to each module" labels={report}>
        A harness has five modules. Accepted edits are on a module's line. Those beside it were rejected (✕), left
        undecided (?), accepted and later taken out (↩), or are under test (…).
      </Heading>
      <div class="card lineage">
        {modules.map((module) => (
          <div key={module}>
            <h3>{module === "integration" ? "by merge" : module}</h3>
            <ol>
              <li class="base">{of(module).length > 0 ? "base" : "base, with no edit tried"}</li>
              {of(module).map((edit) => (
                <li key={edit.id} class={edit.verdict}>
                  <EditLink edit={edit} />
                  <span class="unseen">{edit.verdict}</span>
                  {edit.verdict === "accepted" && <small>{whereIs(edit)}</small>}
                  {edit.verdict === "dropped" && <small>dropped by merge</small>}
                </li>
              ))}
            </ol>
          </div>
        ))}
      </div>
    </>
  );
}

function whereIs({ commit, releases }: ReportedEdit): string {
  const place = releases.length > 0 && `in ${releases.join(", ").replaceAll("-", "\u2011")}`;
  return [commit?.slice(0, 7), place].filter(Boolean).join(" · ");
}
