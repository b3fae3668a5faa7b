import { failedDownloadIn, missingToolsIn } from "./rewards.ts";

const MARK = "\x1e";

/**
 * Runs a shell script's tests, and prints each command of theirs that fails, with its status. It changes what they
 * print, so it is for a control alone.
 */
export const WATCHED_TESTS = `read -r first < /tests/test.sh; [[ $first != '#!'* || $first = *sh* ]] || exec /tests/test.sh
exec 218>&1; BASH_ARGV0=/tests/test.sh; set -T
__last=
__note() { (($1 == 0)) || declare -F "\${__last%% *}" >/dev/null || printf '${MARK}%s %s${MARK}' $1 "$__last" >&218; }
trap '{ __note $((PIPESTATUS[-1])); __last=$BASH_COMMAND; } 2>/dev/null' DEBUG
trap : EXIT; . /tests/test.sh`;

const NOTES = new RegExp(`${MARK}(\\d+) ([^${MARK}]*)${MARK}`, "g");
/** Commands that only pass on the status of the one before. */
const RELAY = /^((\[\[?|test) "?\$\{?(\?|\w+)\}?"? (-eq|-ne|==?|!=) "?0|\w+=\$\?|exit\b|return\b|\. \/tests\/test\.sh)/;
/** An installer that fetches packages by name, or a download. What is at a local path or address is the agent's work. */
const FETCH =
  /^(?:\w+=\S* )*(?:sudo )?(?:python[\d.]* -m |uv )?(apt|apk|dnf|yum|pip|conda|npm|gem|cargo|go|curl|wget)(?:-get|3)?(?: .*)? (?:(?:install|add|update|get)(?!.* "?(?:\.|\/app)\b)(?!.* \.$)|"?https?:\/\/[a-z][\w-]*\.[a-z])/;
/** The shell's statuses for a program that cannot be run, and for one that is not there. */
const UNRUNNABLE = ["126", "127"];
const SYSTEM_PROGRAM = /^(?:\/(?:usr|opt|s?bin)\/(?:\S*\/)?)?([\w.+-]+)(?: |$)/;

/** What `WATCHED_TESTS` printed, as the tests alone would have. */
export function withoutNotes(output: string): string {
  return output.replace(NOTES, "");
}

/**
 * What kept the tests from reaching the work, if their output shows it. Tests that do reach it fail at a check, and not
 * at an installer or for want of a tool. A tool that the instruction names may be the agent's to provide, so it is none.
 */
export function obstacleIn(output: string, instruction: string): string | undefined {
  const words = new Set(instruction.toLowerCase().match(/\w+/g));
  const isGiven = (tool = ""): boolean => (tool.toLowerCase().match(/\w+/g) ?? []).some((word) => !words.has(word));
  const printed = withoutNotes(output);
  const missing = missingToolsIn(printed).find(isGiven);
  const [, status = "", command = ""] =
    [...output.matchAll(NOTES)].findLast(([, , last = ""]) => !RELAY.test(last)) ?? [];
  const isUnrunnable = UNRUNNABLE.includes(status) && isGiven(SYSTEM_PROGRAM.exec(command)?.[1]);
  if (isUnrunnable || isGiven(FETCH.exec(command)?.[1]))
    return `"${command.slice(0, 200)}" ended with status ${status}`;
  if (missing) return `${missing} is missing`;
  // An installer that fails does no harm where the tools are there already, and then a check is the last to fail.
  return command ? undefined : failedDownloadIn(printed);
}
