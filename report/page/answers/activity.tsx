import type { JSX } from "preact";
import { chanceOf } from "../../../gates/benefit/describe.ts";
import { counted } from "../../../kernel/support/format.ts";
import type { Report } from "../../data/report.ts";
import { EditLink } from "../parts/links.tsx";
import { isLive } from "../parts/source.ts";

/** Whether a run is going, and the edits that it is testing. A file of a finished run says nothing. */
export function Activity({ report, isStale }: { report: Report; isStale: boolean }): JSX.Element | null {
  const { running, spent } = report;
  const pending = report.edits.filter(({ verdict }) => verdict === "pending");
  if (!isLive && !running && pending.length === 0) return null;
  const going = isLive ? "A run is going" : "A run was going when this was written";
  const state = running ? `${going}: ${counted(spent.rollouts, "rollout")} so far.` : "No run is going.";
  return (
    <aside id="activity" class="card">
      <output class={isStale ? "bad" : running ? "good" : "muted"}>
        {isStale ? "This page is not updating: lorimer report --watch does not answer." : state}
      </output>{" "}
      {pending.length > 0 && (running ? "Under test:" : "These wait for lorimer evolve to go on:")}
      <ul>
        {pending.map((edit) => (
          <li key={edit.id}>
            <EditLink edit={edit} />{" "}
            <span class="muted">
              {edit.evidence?.pairs
                ? `(${chanceOf(edit.evidence)} chance of a gain, after ${counted(edit.evidence.pairs, "pair")} of trials)`
                : "(no trials yet)"}
            </span>
          </li>
        ))}
      </ul>
    </aside>
  );
}
