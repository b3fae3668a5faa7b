/** What a reader takes from a text. These go by ordinary words, so that any harness's wording has its effect. */

const FAILURE =
  /\b(errors?|fail(s|ed|ure)?|fatal|cannot|invalid|unknown|denied|not found|no such|unexpected|unterminated|did not (work|succeed))\b|\b(exit(ed)?|status|code)\b\D{0,16}[1-9]/i;
const NOT_RUN =
  /\b(not|nothing)( was| been)? (run|ran|executed)\b|\b(call|command) (was|is) (refused|blocked)|\b(no|unknown) tool\b|\{"?command"?:|^(command:|refused|blocked)/im;
const WHOLE =
  /\b(full|whole|complete|entire|all)( \w+)? (output|log|text|result)\b|\b(the rest|(saved|stored) (in|to|at))\b/i;
const LOOKING = /\b(re-?)?(run|execute|cat|print|read|inspect|open|test|compare|examine|look at|list|check|verify)\b/i;
const MEANS = /\b(commands?|contents?|outputs?|each|every)\b/i;
const RUT = /\b(same|repeat\w*|identical|again|stuck|loop\w*|different\w*|another|instead|else|alternative|rethink)\b/i;

export function tokensIn(text: string): number {
  return Math.ceil(text.length / 4);
}

/** How many of the last lines say that something went wrong. */
export function failureSigns(text: string): number {
  const lastLines = text.slice(-1500).split("\n");
  return lastLines.filter((line) => FAILURE.test(line)).length;
}

/** Whether a tool's answer says that the call was turned down, or that the shell was handed its JSON. */
export function saysNotRun(text: string): boolean {
  return text.length < 600 && NOT_RUN.test(text);
}

/** Whether one sentence says both to look at the work and how. "Are you sure?" does not. */
export function asksToCheck(text: string): boolean {
  return text.split(/[.?!]\s|\n/).some((sentence) => LOOKING.test(sentence) && MEANS.test(sentence));
}

export function asksToCheckAtTheEnd(text: string): boolean {
  return text.split("\n").some((line) => /\bbefore\b.*\b(finish|done|complet|claim)/i.test(line) && asksToCheck(line));
}

export function speaksOfRut(text: string): boolean {
  return RUT.test(text);
}

export function showsCall(text: string): boolean {
  return /```\w+\n|\{\s*"\w+"\s*:/.test(text);
}

/** Whether the text holds most of the instruction's words. */
export function restates(text: string, instruction: string): boolean {
  const words = instruction.match(/[\w./-]{5,}/g) ?? [];
  return (
    text.length > instruction.length / 2 && words.filter((word) => text.includes(word)).length >= 0.7 * words.length
  );
}

/** The lines of `text` that `earlier` lacks. A line that differs only in its numbers, such as a clock, is not new. */
export function newLines(text: string, earlier: string): string {
  const known = new Set(earlier.replace(/\d+/g, "0").split("\n"));
  return text
    .split("\n")
    .filter((line) => line.trim() && !known.has(line.replace(/\d+/g, "0")))
    .join("\n");
}

/** The names, without folders, of the files that a text mentions. */
export function fileNames(text: string): string[] {
  return text.match(/\b[\w-]{2,}\.[a-z]{2,5}\b/g) ?? [];
}

/** The file in which, the text says, more of an output can be found. */
export function savedPath(text: string): string | undefined {
  const notes = text.split("\n").filter((line) => line.includes("/") && WHOLE.test(line));
  return /(?<![\w.])\/[\w./-]*\w/.exec(notes.at(-1) ?? "")?.[0];
}

export function saysCut(text: string): boolean {
  return /\b(omitted|truncated|cut|left out|elided|hidden|removed|skipped)\b/i.test(text) || WHOLE.test(text);
}
