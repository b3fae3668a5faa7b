import { type Effect, journalPath, readJournal } from "../../kernel/driver/journal.ts";
import { groupBy } from "../../kernel/support/collections.ts";
import { excerpt, type Step } from "../trace/trace.ts";

/** Fewer characters than this say nothing of a reply or a command. */
const LEAST_ASIDE = 300;

/** What mechanisms did outside the history during these steps, in about `characters`. No trajectory holds it. */
export function asidesOf(trialDir: string, steps: readonly Step[], characters: number): string {
  const turns = new Set([0, ...steps.flatMap(({ turn }) => turn ?? [])]);
  const called = new Set(steps.flatMap(({ calls }) => calls.map(({ text }) => text)));
  const { effects = [] } = readJournal(journalPath(trialDir)) ?? {};
  const all = effects.flatMap(({ by, step, request, answer }) => {
    const what = by && turns.has(step) ? requestView(request, called) : undefined;
    return what ? `${by}, in turn ${step}, ${what}${answerView(answer)}` : [];
  });
  // A mechanism that draws many replies often gets the same one, and the count is what its author needs to see.
  const lines = [...groupBy(all, (line) => line)].map(
    ([line, { length }]) => `- ${length > 1 ? `${length} times: ` : ""}${line}`,
  );
  const most = fairShare(
    lines.map(({ length }) => length),
    characters,
  );
  const shown = lines.map((line) => excerpt(line, Math.max(most, LEAST_ASIDE))).join("\n");
  return shown && `## What mechanisms did outside the history\n${excerpt(shown, 1.5 * characters)}`;
}

/** Gives `undefined` for what the steps show already, and for the keeping of files. */
function requestView(request: Effect["request"], called: ReadonlySet<string>): string | undefined {
  if (request.type === "ask" || request.type === "question") return "asked the model";
  if (request.type === "inspect") return `inspected: ${excerpt(request.command, LEAST_ASIDE)}`;
  if (request.type === "write") return `wrote ${request.path}`;
  if (request.type !== "terminal") return undefined;
  const typed = request.action.type === "command" ? request.action.command : undefined;
  return typed && !called.has(typed) ? `ran: ${excerpt(typed, LEAST_ASIDE)}` : undefined;
}

function answerView(answer: Effect["answer"]): string {
  if (answer.type === "result") return `\n[exit code ${answer.result.exitCode ?? "none"}] ${answer.result.output}`;
  if (answer.type === "file") return answer.file.error ? `\n[failed] ${answer.file.error}` : "";
  if (answer.type !== "reply") return "";
  const { text, calls, cut } = answer.reply;
  const parts = [
    text,
    ...calls.map(({ name, json }) => `[called ${name}] ${json}`),
    cut && "[cut at the length limit]",
  ];
  return `\n[it said] ${parts.filter(Boolean).join("\n")}`;
}

/** The length to cut texts to, so that they fit in `total` and the long ones get what the short ones leave. */
export function fairShare(lengths: readonly number[], total: number): number {
  let left = total;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = left / (lengths.length - index);
    if (length > share) return share;
    left -= length;
  }
  return total;
}
