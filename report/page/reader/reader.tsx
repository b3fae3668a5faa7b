import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { groupBy } from "../../../kernel/support/collections.ts";
import type { ReportedEdit } from "../../data/edits.ts";
import type { Report } from "../../data/report.ts";
import { taskAddress, trialAddress, useAddress } from "../parts/address.tsx";
import { EditList } from "../parts/links.tsx";
import { Table } from "../parts/text.tsx";
import { Trial } from "./trial.tsx";

/** Lies over the page while the address names a task or a trial. */
export function Reader({ report }: { report: Report }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [asked, ask] = useState(new URLSearchParams());
  useAddress((address) => ask(new URLSearchParams(address)));
  const trial = report.grid.readable.find(({ name }) => name === asked.get("trial"));
  const task = trial?.task ?? asked.get("task");
  const isOpen = asked.has("task") || asked.has("trial");
  useLayoutEffect(() => (isOpen ? dialog.current?.showModal() : dialog.current?.close()), [isOpen]);
  const close = (): void => {
    history.pushState(null, "", location.pathname);
    ask(new URLSearchParams());
  };
  return (
    <dialog ref={dialog} onCancel={close} aria-labelledby="reading">
      <div class="bar">
        <h2 id="reading">
          {trial && <span class={`tag ${trial.outcome}`}>{trial.outcome}</span>} {trial?.name ?? task}
        </h2>
        {trial && <a href={trialAddress(trial.name, "tests")}>Tests' output</a>}
        {trial && <a href={taskAddress(trial.task)}>The task's trials</a>}
        <button type="button" onClick={close}>
          Close
        </button>
      </div>
      {trial && <Trial key={trial.name} name={trial.name} step={asked.get("step")} report={report} />}
      {!trial && task !== null && <Task name={task} report={report} />}
      {isOpen && task === null && <p class="reading">No trial that may be shown has that name.</p>}
    </dialog>
  );
}

function Task({ name, report: { grid, edits } }: { name: string; report: Report }): JSX.Element {
  const { split, cells = [] } = grid.tasks.find((task) => task.name === name) ?? {};
  const trials = grid.readable.filter(({ task }) => task === name);
  const byColumn = groupBy(trials, ({ column }) => column);
  const links = (column?: number): JSX.Element[] | undefined =>
    byColumn.get(column)?.map(({ name, outcome }) => (
      <a key={name} class={`tag ${outcome}`} href={trialAddress(name)} title={name}>
        {outcome}
      </a>
    ));
  const rows = cells.map(([column, passed, failed]) => [
    `${grid.columns[column]?.name} (${grid.columns[column]?.model})`,
    `${passed} of ${passed + failed}`,
    links(column) ?? "not shown",
  ]);
  if (byColumn.has(undefined)) rows.push(["mixtures of edits that were under test", "", links() ?? ""]);
  const flipping = (way: "fixed" | "broken"): ReportedEdit[] =>
    edits.filter(({ evidence }) => evidence?.flipped[way].some((task) => taskAddress(task) === taskAddress(name)));
  return (
    <div class="reading">
      <p>
        {split && `It is in the ${split} split. `}
        {trials.length === 0 &&
          "Steps are shown only of tasks that measure no edit, since whoever reads them may write the next one."}
      </p>
      {rows.length > 0 && <Table head={["Harness", "Passed", "Trials to read"]} rows={rows} />}
      <EditList title="Edits that fixed it" edits={flipping("fixed")} />
      <EditList title="Edits that broke it" edits={flipping("broken")} />
    </div>
  );
}
