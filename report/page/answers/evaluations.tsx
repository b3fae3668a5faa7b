import type { ComponentChildren, JSX } from "preact";
import { counted, percent } from "../../../kernel/support/format.ts";
import { points } from "../../../workspace/wording.ts";
import type { ReportedEvaluation } from "../../data/evaluations.ts";
import { answerOf } from "../../data/headline.ts";
import { LabelTags, Table } from "../parts/text.tsx";

/** Each links to its own first screen. */
export function Evaluations({ all, shown }: { all: ReportedEvaluation[]; shown?: ReportedEvaluation }): JSX.Element {
  const rows = all.flatMap((evaluation, index): ComponentChildren[][] => {
    const { called, model, tasks, sealed, benchmark = "outside", base, release, change, imported } = evaluation;
    const link = (
      <a href={`#eval-${index + 1}`} aria-current={evaluation === shown}>
        {called.release}
      </a>
    );
    const solver = (
      <>
        {model} <LabelTags of={evaluation} />
      </>
    );
    const sample = (count: number): string => counted(count, `${sealed ? "held-out" : benchmark} task`);
    const rates = `${percent(base.score.passRate)} → ${percent(release.score.passRate)}`;
    const own = [link, called.base, sample(tasks), solver, rates, points(change.passRate), <Answer of={evaluation} />];
    if (!imported) return [own];
    const rival = `${imported.agent} with ${imported.model}`;
    const theirs = `${percent(imported.passRate)} for that job`;
    const answer = <Answer of={{ verdict: imported.verdict }} />;
    return [own, [link, rival, sample(imported.tasks), solver, theirs, points(imported.change), answer]];
  });
  return (
    <Table
      head={["Harness", "Compared with", "On", "Model", "Pass rate", "Change (95% interval)", "Better?"]}
      rows={rows}
    />
  );
}

function Answer({ of }: { of: Parameters<typeof answerOf>[0] }): JSX.Element {
  const { tone, answer } = answerOf(of);
  return <b class={tone}>{answer}</b>;
}
