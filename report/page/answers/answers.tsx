import type { ComponentChildren, JSX } from "preact";
import { compact, counted } from "../../../kernel/support/format.ts";
import { headlineOf } from "../../data/headline.ts";
import type { Report } from "../../data/report.ts";
import type { Labels } from "../../data/rows.ts";
import { describeCaps } from "../../data/wording.ts";
import { amount, LabelTags } from "../parts/text.tsx";
import { Changes } from "./changes.tsx";
import { Grounds } from "./grounds.tsx";
import { Size } from "./size.tsx";

/** The five questions of the morning after, on one screen. */
export function Answers({ report }: { report: Report }): JSX.Element {
  const { tone, answer, detail } = headlineOf(report);
  const evaluation = report.evaluations.at(-1);
  return (
    <section id="answers" aria-label="Answers">
      <Answer question="Did it get better?" labels={evaluation ?? report} tone={tone}>
        <p class="verdict">{answer}</p>
        <p>{detail}</p>
        {evaluation && <p class="muted">Solver: {evaluation.model}</p>}
      </Answer>
      <Answer question="By how much?" labels={evaluation ?? report}>
        <Size report={report} />
      </Answer>
      <Answer question="What changed?">
        <Changes report={report} />
      </Answer>
      <Answer question="Why believe it?">
        <Grounds report={report} />
      </Answer>
      <Answer question="What did it cost?" labels={{ simulated: report.simulated }}>
        <Cost report={report} />
      </Answer>
    </section>
  );
}

interface AnswerProps {
  question: string;
  labels?: Partial<Labels>;
  tone?: string;
  children: ComponentChildren;
}

function Answer({ question, labels = {}, tone = "", children }: AnswerProps): JSX.Element {
  return (
    <article class={`card ${tone}`}>
      <h2>
        {question} <LabelTags of={labels} />
      </h2>
      {children}
    </article>
  );
}

function Cost({ report: { spent, caps, units, rounds, imported } }: { report: Report }): JSX.Element {
  const unit = units.spend;
  const isCapped = Object.values(caps).some((cap) => cap !== undefined);
  return (
    <>
      <p class="figure">{spent.tokens > 0 ? amount(spent[unit], unit) : "Nothing yet"}</p>
      <ul class="costs">
        {spent.rollouts > 0 && <li>{`${counted(spent.rollouts, "rollout")}, ${counted(rounds, "round")}`}</li>}
        {spent.tokens > 0 && <li>{unit === "usd" ? `${compact(spent.tokens)} tokens` : "No dollars were counted"}</li>}
        {isCapped && <li>Cap: {describeCaps(caps)}</li>}
        {imported > 0 && <li>Not counted: the {counted(imported, "imported trial")}, paid for elsewhere</li>}
      </ul>
    </>
  );
}
