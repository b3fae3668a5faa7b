import "./styles/page.css";
import "./styles/answers.css";
import "./styles/sections.css";
import "./styles/reader.css";
import "./styles/narrow.css";
import { type JSX, render } from "preact";
import { useEffect } from "preact/hooks";
import type { Report } from "../data/report.ts";
import { Activity } from "./answers/activity.tsx";
import { Answers } from "./answers/answers.tsx";
import { useReport } from "./parts/source.ts";
import { LabelTags } from "./parts/text.tsx";
import { Reader } from "./reader/reader.tsx";
import { Corpus } from "./sections/corpus.tsx";
import { Edits } from "./sections/edits.tsx";
import { Effects } from "./sections/effects.tsx";
import { Findings } from "./sections/findings.tsx";
import { TaskGrid } from "./sections/grid.tsx";
import { Lineage } from "./sections/lineage.tsx";
import { Pairs } from "./sections/pairs.tsx";
import { Progress } from "./sections/progress.tsx";
import { Releases } from "./sections/releases.tsx";
import { Spending } from "./sections/spend.tsx";

/** A section with nothing to show is left out. */
const SECTIONS: [name: string, View: (props: { report: Report }) => JSX.Element, has: (report: Report) => unknown][] = [
  ["Progress", Progress, ({ progress }) => progress.length],
  ["Lineage", Lineage, ({ edits }) => edits.length],
  ["Edits", Edits, ({ edits }) => edits.length],
  ["Findings", Findings, ({ traces }) => traces.findings.length + traces.losses.length],
  ["Pairs", Pairs, ({ traces }) => traces.pairs.length],
  ["Tasks", TaskGrid, ({ grid }) => grid.tasks.length],
  ["Effects", Effects, ({ merge }) => merge?.effects.length],
  ["Releases", Releases, ({ merge, evaluations }) => merge ?? evaluations.length],
  ["Spend", Spending, ({ spent }) => spent.tokens],
  ["Corpus", Corpus, ({ corpus }) => corpus],
];

render(<Page />, document.getElementById("page") as HTMLElement);

function Page(): JSX.Element {
  const { report, isStale } = useReport();
  const sections = SECTIONS.filter(([, , has]) => has(report));
  useEffect(() => {
    document.title = `${report.name}: Lorimer report`;
  }, [report.name]);
  return (
    <>
      <header>
        <h1>
          <a href="#answers">Lorimer</a> <span>{report.name}</span>
        </h1>
        <LabelTags of={report} />
        <nav aria-label="Sections">
          {sections.map(([name]) => (
            <a key={name} href={`#${name.toLowerCase()}`}>
              {name}
            </a>
          ))}
        </nav>
        <button type="button" onClick={switchTheme} aria-label="Switch between light and dark">
          ◐
        </button>
      </header>
      <main>
        <Activity report={report} isStale={isStale} />
        <Answers report={report} />
        {sections.map(([name, View]) => (
          <section key={name} id={name.toLowerCase()} aria-label={name}>
            <View report={report} />
          </section>
        ))}
      </main>
      <Reader report={report} />
      <footer>
        As of {new Date(report.at).toLocaleString()}. A harness is the code and prompts around the model, and a trial or
        rollout is one attempt at one task. Ranges in brackets are 95% intervals, for which a family of like tasks
        counts as one. A trial that an outside fault spoiled is unscored, and counts against no harness.
      </footer>
    </>
  );
}

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
