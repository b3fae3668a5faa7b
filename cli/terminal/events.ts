import { describeStanding, type EditEvent, type LogEvent, type Waiting } from "../../index.ts";
import { counted } from "../../kernel/support/format.ts";
import { oneLine } from "../../kernel/support/text.ts";
import { describeEval, describeMerge } from "./outcomes.ts";
import { type Line, say, styled, table } from "./output.ts";

const BRIEF_REASONS = 4;
const COLOURS = { accepted: "green", rejected: "red", undecided: "yellow", pruned: "magenta" } as const;

/** Prints an event on stderr as it happens. */
export function sayEvent(event: LogEvent): void {
  for (const line of describeEvent(event)) say(line);
}

/** `full` adds every finding, and all that each gate said. */
export function describeEvent(event: LogEvent, full = false): Line[] {
  if (event.type === "edit") return describeEdit(event, full);
  if (event.type === "merge") return describeMerge(event);
  if (event.type === "eval") return describeEval(event);
  const { module, round, passed, failed, unscored, findings, proposed } = event;
  const batch = `${passed} of ${passed + failed} training trials passed${unscored > 0 ? `, ${unscored} unscored` : ""}`;
  const head = `${batch}; ${counted(findings.length, "finding")}, ${counted(proposed, "edit")} proposed`;
  const top = findings
    .slice(0, full ? undefined : 1)
    .map(({ summary, tasks }) => `  ${oneLine(summary)} (${counted(tasks, "task")})`);
  return [[styled("bold", `${module}, round ${round}: `), head], ...top];
}

/** The edits that more evidence could still accept, and what to do about them. */
export function describePool(edits: readonly Waiting[]): Line[] {
  if (edits.length === 0) return [];
  const rows = edits.map((edit) => [edit.id, describeStanding(edit), oneLine(edit.title)]);
  return [
    ...table([["waiting", "chance of a gain", "edit"], ...rows]),
    "A higher cap tests them all further. `gate --edit ID` tests one, and with --keep accepts it on your word.",
  ];
}

function describeEdit({ id, title, verdict, gates, commit }: EditEvent, full: boolean): Line[] {
  const shown = full
    ? gates
    : gates.slice(-1).map(({ gate, reasons }) => ({ gate, reasons: reasons.slice(0, BRIEF_REASONS) }));
  return [
    [
      styled(COLOURS[verdict], verdict),
      ` ${oneLine(title)} `,
      styled("dim", `[${id}${commit ? `, commit ${commit.slice(0, 7)}` : ""}]`),
    ],
    ...shown.flatMap(({ gate, reasons }) =>
      reasons.map((reason, index) => `  ${(index === 0 ? gate : "").padEnd(8)}${oneLine(reason)}`),
    ),
  ];
}
