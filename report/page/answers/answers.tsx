import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { compact, counted } from "../../../kernel/support/format.ts";
import { headlineOf, leadOf } from "../../data/headline.ts";
import type { Report } from "../../data/report.ts";
import type { Labels } from "../../data/rows.ts";
import { describeCaps } from "../../data/wording.ts";
import { useAddress } from "../parts/address.tsx";
import { amount, LabelTags } from "../parts/text.tsx";
import { Changes } from "./changes.tsx";
import { Evaluations } from "./evaluations.tsx";
import { Grounds } from "./grounds.tsx";
import { Size } from "./size.tsx";

/** The five questions of the morning after, on one screen. */
export function Answers({ report }: { report: Report }): JSX.Element {
  const { evaluations } = report;
  const [chosen, choose] = useState(0);
  useAddress((address) => /^(eval-\d+|answers)$/.test(address) && choose(Number(address.split("-")[1] ?? 0)));
  const evaluation = evaluations[chosen - 1] ?? leadOf(report);
  const { tone, answer, detail, claims } = headlineOf(report, evaluation);
  return (
    <section id="answers" aria-label="Answers">
      <Answer name={`better ${tone}`} question="Did it get better?" labels={evaluation ?? report}>
        <p class="verdict">{answer}</p>
        <p class="story">{detail}</p>
        {evaluation && <p class="muted">{claims}</p>}
      </Answer>
      <Answer name="much" question="By how much?" labels={evaluation ?? report}>
        <Size report={report} evaluation={evaluation} />
      </Answer>
      {(evaluations.length > 1 || evaluation?.imported) && (
        <Answer
          name="evaluations"
          question="Every evaluation, oldest first. The answers here are about the one in bold."
        >
          <Evaluations all={evaluations} shown={evaluation} />
        </Answer>
      )}
      <Answer name="changed" question="What changed?">
        <Changes report={report} evaluation={evaluation} />
      </Answer>
      <Answer name="why" question="Why believe it?">
        <Grounds report={report} evaluation={evaluation} />
      </Answer>
      <Answer name="cost" question="What did it cost?" labels={{ simulated: report.simulated }}>
        <Cost report={report} />
      </Answer>
    </section>
  );
}

interface AnswerProps {
  name: string;
  question: string;
  labels?: Partial<Labels>;
  children: ComponentChildren;
}

function Answer({ name, question, labels = {}, children }: AnswerProps): JSX.Element {
  return (
    <article class={`card ${name}`}>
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
        {spent.rollouts > 0 && (
          <li>{`${counted(spent.rollouts, "rollout")} (attempts at a task) and ${counted(rounds, "round")} of search`}</li>
        )}
        {spent.tokens > 0 && (
          <li>{unit === "usd" ? `${compact(spent.tokens)} tokens` : "No call had a price in dollars"}</li>
        )}
        {isCapped && <li>Cap: {describeCaps(caps)}</li>}
        {imported > 0 && <li>Not counted: the {counted(imported, "imported trial")}, paid for elsewhere</li>}
      </ul>
    </>
  );
}
