import type { Message } from "../../modules/contract.ts";
import { saysNotRun } from "./cues.ts";
import { type Said, saidIn } from "./replies.ts";
import type { Move, Script } from "./script.ts";

/** One of `sim`'s replies and all that came back before the next. */
export interface Exchange extends Said {
  thought: string;
  response: string;
  /** Whether a command ran, as far as the response tells. */
  ran: boolean;
  move?: Move;
}

/** `sim` keeps no state, so it works out where it stands from the history. */
export interface Transcript {
  /** All that came before its first reply: the prompt, and any summary. */
  opening: string;
  exchanges: Exchange[];
  /** The step after the last one that it tried. */
  next: number;
  /** The steps whose last try was wrong, or that it passed over. It does not know of them until it looks. */
  flawed: Set<number>;
  /** The steps that it has got right at some time. */
  solved: Set<number>;
}

export function transcriptOf(messages: readonly Message[], script: Script): Transcript {
  const starts = messages.flatMap((message, index) => (message.role === "assistant" ? [index] : []));
  const opening = textOf(messages.slice(0, starts[0]));
  const transcript: Transcript = { opening, exchanges: [], next: 0, flawed: new Set(), solved: new Set() };
  for (const move of movesListedIn(opening, script)) advance(transcript, move);
  for (const [index, start] of starts.entries()) {
    const [reply, ...after] = messages.slice(start, starts[index + 1]);
    if (reply?.role !== "assistant") continue;
    const said = saidIn(reply);
    const answered = after.some(({ role, text }) => role === "tool" && !saysNotRun(text));
    const move = moveOf(said, script, transcript.next);
    const ran = answered && !said.claim;
    if (ran && move) advance(transcript, move);
    transcript.exchanges.push({ ...said, thought: reply.text, response: textOf(after), ran, move });
  }
  return transcript;
}

/** The known commands that a text such as a summary quotes, in the order that it quotes them. */
export function movesListedIn(text: string, script: Script): Move[] {
  const rest = text.replace(script.instruction, "");
  const found = script.moves.map((move) => {
    const escaped = JSON.stringify(move.command).slice(1, -1);
    const forms = [`\`${move.command}\``, `\n${move.command}\n`, `"${escaped}"`];
    return { move, at: Math.max(...forms.map((form) => rest.lastIndexOf(form))) };
  });
  const listed = found.filter(({ at }, index) => at >= 0 && found.findIndex((other) => other.at === at) === index);
  return listed.sort((a, b) => a.at - b.at).map(({ move }) => move);
}

/** The file that a command writes, if writing one file from a here-document is all that it does. */
export function fileWrittenBy(command: string): Said["file"] {
  const [, path, , content] = /^cat > ([\w./-]+) <<\s*'(\w+)'\n([\s\S]*\n)\2\n?$/.exec(command) ?? [];
  return path && content ? { path, content } : undefined;
}

export function textOf(messages: readonly Message[]): string {
  return messages.map(({ text }) => text).join("\n");
}

/** One command can stand at several steps; it then means the nearest one ahead. */
function moveOf({ command, file }: Said, script: Script, next: number): Move | undefined {
  const matches = script.moves.filter((move) =>
    file ? fileWrittenBy(move.command)?.content === file.content : move.command === command,
  );
  return matches.find(({ step }) => step >= next) ?? matches.at(-1);
}

function advance(transcript: Transcript, { kind, step }: Move): void {
  if (kind === "check") return;
  // Steps before the first one in view were dropped from the history, not passed over.
  const started = transcript.next > 0 || transcript.exchanges.some(({ flaw }) => flaw === "invented");
  for (let passed = transcript.next; started && passed < step; passed++) transcript.flawed.add(passed);
  if (kind === "right") {
    transcript.flawed.delete(step);
    transcript.solved.add(step);
  } else transcript.flawed.add(step);
  transcript.next = step + 1;
}
