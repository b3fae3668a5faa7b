import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Report } from "../../data/report.ts";
import type { Transcript } from "../../data/transcripts.ts";
import { trialAddress } from "../parts/address.tsx";
import { EditLink, FindingLink, quotesOf } from "../parts/links.tsx";
import { loadTrial } from "../parts/source.ts";

const ENDINGS: Record<NonNullable<Transcript["ending"]>["type"], string> = {
  claim: "The agent said that it was done",
  stop: "The harness stopped it",
  timeout: "Time ran out",
  "step-limit": "It reached the limit on steps or cost",
  overflow: "The history outgrew the model's context",
  crash: "The harness crashed",
  refusal: "The provider refused",
};

/** Every step of a trial and then its tests, scrolled to `step`. Key it by `name`. */
export function Trial({ name, step, report }: { name: string; step: string | null; report: Report }): JSX.Element {
  const [loaded, setLoaded] = useState<Transcript | string>("Loading…");
  useEffect(() => void loadTrial(name).then(setLoaded, ({ message }: Error) => setLoaded(message)), []);
  useLayoutEffect(() => document.querySelector(".reading .current")?.scrollIntoView(), [loaded, step]);
  if (typeof loaded === "string") return <p class="reading">{loaded}</p>;

  const { model, steps, ending, excuse, tests } = loaded;
  const classOf = (id: number | string): string => (`${id}` === step ? "step current" : "step");
  const sources = [
    ...report.traces.findings.map((finding) => ({
      kind: "finding",
      citations: finding.citations,
      link: <FindingLink finding={finding} />,
    })),
    ...report.edits.map((edit) => ({
      kind: "edit",
      citations: quotesOf(edit, report),
      link: <EditLink edit={edit} />,
    })),
  ].map((source) => ({ ...source, citations: source.citations.filter(({ trial }) => trial === name) }));
  return (
    <div class="reading">
      <p class="muted">
        Model: {model}. {steps.length === 0 && "It left no trace."}
      </p>
      {steps.map(({ id, speaker, reasoning, message, calls, problems, output, exitCode, fired }) => (
        <div key={id} class={classOf(id)}>
          <small>
            <a href={trialAddress(name, id)}>step {id}</a> · {speaker}
            {exitCode ? <b class="bad"> · exit {exitCode}</b> : undefined}
            {fired.length > 0 && ` · the harness acted: ${fired.join(", ")}`}
          </small>
          {sources
            .filter(({ citations }) => citations.some((citation) => citation.step === id))
            .map(({ kind, link }, index) => (
              <small key={index}>
                Quoted for the {kind} {link}
              </small>
            ))}
          {reasoning && <p class="muted">{reasoning}</p>}
          {message && <p>{message}</p>}
          {calls && <pre class="calls">{calls}</pre>}
          {problems.length > 0 && <p class="bad">{problems.join("\n")}</p>}
          {output && <pre>{output}</pre>}
        </div>
      ))}
      <div class={classOf("tests")}>
        <h3>What the tests said</h3>
        {ending && <p>{`${ENDINGS[ending.type]}${ending.reason ? `: ${ending.reason}` : "."}`}</p>}
        {excuse && <p>A cause outside the agent: {excuse.reason}</p>}
        {tests?.failed.map((test) => (
          <p key={test} class="bad">
            Failed: {test}
          </p>
        ))}
        <pre>{tests?.output.trim() || "No output of theirs was kept."}</pre>
      </div>
    </div>
  );
}
