import { hash } from "node:crypto";
import { SCRATCH_DIR } from "../../kernel/sandbox/sandbox.ts";
import { hashOf } from "../../kernel/support/hash.ts";

/** A path that differs from the sandbox's start. */
export interface Change {
  path: string;
  kind: "file" | "executable" | "folder" | "link" | "removed";
  /** A file's bytes or a link's target. */
  content?: Uint8Array;
}

/** When the sandbox was open, in epoch milliseconds. Only times in this span can have come from its clock. */
export interface Lifetime {
  from: number;
  to: number;
}

const DAY_SECONDS = 86_400;
const SLACK_SECONDS = 2;

/** Caches, and git's own records, hold dates and inode numbers in binary. What they are made from is still compared. */
export const IGNORED: RegExp = new RegExp(
  `^(${SCRATCH_DIR}|/var/cache)(/|$)|/(__pycache__|\\.cache|\\.git/(objects|logs|index))(/|$)`,
);
const COMMIT_HOLDER = /\/\.git\/(refs\/|packed-refs|\w*HEAD$)/;
const PID_FILE = /(\b|_)(pids?|lock)(file)?(\.txt)?$/i;
const NAMED_PID = /((?:\b|_)p?pid\b["']?\s{0,16}(?:is\s)?[=:]?\s{0,16}|\bprocess (?:id:? )?)\d+/gi;
/** The names that mktemp and Python's tempfile make. The latter could be any word, so it must be in `/tmp`. */
const TEMPORARY_NAME = /\btmp\.[A-Za-z\d]{10}\b|(?<=\/tmp\/)tmp[a-z\d_]{8}\b/g;
/** A mktemp template of the caller's own, told from a chosen name by a capital inside the random part. */
const TEMPLATED_NAME = /(\/tmp\/[\w-]{0,255}[._-])(?=\w{1,9}[A-Z])[A-Za-z\d]{6,10}\b/g;

/** What is compared of one change, or `undefined` if nothing is. */
export function digestOf({ path, kind, content }: Change, lifetime: Lifetime): string | undefined {
  if (IGNORED.test(path)) return undefined;
  const bytes = content && !COMMIT_HOLDER.test(path) ? content : new Uint8Array();
  let stable: string | Uint8Array = bytes;
  if (!bytes.includes(0)) {
    stable = setAside(Buffer.from(bytes).toString("latin1"), lifetime);
    if (PID_FILE.test(path)) stable = stable.replace(/^[ \t]*\d+[ \t]*$/gm, "<pid>");
  }
  return hashOf(setAside(path, lifetime), kind, hash("sha256", stable));
}

export function fingerprintOf(digests: readonly (string | undefined)[]): string {
  return hashOf(digests.filter(Boolean).sort());
}

function setAside(text: string, { from, to }: Lifetime): string {
  const first = Math.floor(from / 1000) - SLACK_SECONDS;
  const span = to / 1000 + SLACK_SECONDS - first;
  const today = new RegExp([from, to].flatMap(datePatterns).join("|"), "g");
  const isNow = (seconds: number): boolean => seconds >= first && seconds <= first + span;
  const isNowByClock = (clock: string): boolean => {
    const seconds = clock.split(":").reduce((total, part) => total * 60 + Number.parseInt(part, 10), 0);
    return (seconds - (first % DAY_SECONDS) + DAY_SECONDS) % DAY_SECONDS <= span;
  };
  return text
    .replace(TEMPORARY_NAME, "<temporary>")
    .replace(TEMPLATED_NAME, "$1<temporary>")
    .replace(NAMED_PID, "$1<pid>")
    .replace(/(?<!\d)(\d{10})(\.\d+|(\d{3}){0,3})(?!\d)/g, (all, seconds) => (isNow(Number(seconds)) ? "<now>" : all))
    .replace(today, "<today>")
    .replace(/(<today>[T_ :,-]{0,2})(\d\d[:-]?\d\d([:-]?\d\d([.,]\d+)?)?)/g, "$1<now>")
    .replace(/(?<![\d:]|\d[T ])\d\d:\d\d:\d\d([.,]\d+)?/g, (clock) => (isNowByClock(clock) ? "<now>" : clock));
}

/** A day as `date`, `ls -l`, loggers and file names write it. */
function datePatterns(time: number): string[] {
  const [weekday, day, month, year] = new Date(time).toUTCString().split(/,? /);
  const monthNumber = new Date(time).toISOString().slice(5, 7);
  const shortDay = `[ 0]?${Number(day)}`;
  return [
    `(?<!\\d)${year}[-/]?${monthNumber}[-/]?${day}`,
    `${monthNumber}/${day}/${year}`,
    `(${weekday},? )?${day}[ /]${month}[ /]${year}`,
    `(${weekday} )?${month} ${shortDay}(?= \\d\\d:)`,
  ];
}
