import { COLUMNS, ROWS } from "../display.ts";
import { READ_PROFILES } from "./login.ts";
import type { Markers } from "./markers.ts";
import { quote, scriptArguments } from "./quote.ts";

const TERMINAL_MODES = `stty sane -echo -opost cols ${COLUMNS} rows ${ROWS}`;

/** Bash's statuses for a command that does not exist, and for one that got SIGKILL. */
export const NOT_FOUND = 127;
export const KILLED = 137;

/** With a shell's process id: commands that give another its directory and variables. It is outside the task's files. */
export const SHELL_STATE = "/dev/shm/.terminal.";

export const HAS_SCRIPT = "[[ $(script --version) = *util-linux* ]]";

/** Commands that replace their shell by util-linux's `script`, running `script` on a new pseudo-terminal. */
export function onNewPty(script: string): string {
  const { env, command } = scriptArguments(script);
  const inner = `unset SHELL; exec ${command.map((word) => `'${word}'`).join(" ")}`;
  return `export ${quote(env)} SHELL=$BASH; exec -a terminal script -qfc ${quote(inner)} /dev/null`;
}

/** Runs one login shell after another. Only the first reads the profiles, which the agent may have broken since. */
export function launchScript(markers: Markers, workdir: string, isFirst: boolean): string {
  // A login shell takes no --rcfile, so its first prompt starts it up.
  const startUp = `unset LORIMER_START PROMPT_COMMAND; [ -z "$1" ] || { set --; ${READ_PROFILES}; } </dev/null
    export -n PROMPT_COMMAND; set --; set +eH +o history +o emacs +o vi; unset HISTFILE TMOUT; __lorimer_serial=0
    __lorimer_prompt() {
      local status=$? unread=; PS0= PS1= PS2=; builtin read -t 0 && unread=1
      { builtin export -p; builtin printf 'cd -- %q || cd /proc/%s/cwd\\n' "\${PWD-}" $$; } >|${SHELL_STATE}$$
      ${markers.print(`prompt $status $__lorimer_serial $$ \${!:-0} $unread`)} >/dev/tty
    }
    __lorimer_restore() {
      local status=$?; set +e; PROMPT_COMMAND='{ __lorimer_prompt; } 2>/dev/null'
      [ -z "\${1-}" ] || ${TERMINAL_MODES}; return $status
    }
    __lorimer_restore; __lorimer_prompt`;
  // The runtime uses up a varying number of process ids. Skipping to a round one makes `$$` the same in every rebuild.
  // Job control takes the terminal back from a shell that was killed.
  return `trap : TERM INT QUIT; export TERM=xterm-256color PAGER=cat GIT_PAGER=cat; first=${isFirst ? 1 : ""}
    export LORIMER_START=${quote(startUp)} PROMPT_COMMAND='eval "$LORIMER_START"'
    until ( ((BASHPID % 48 == 0)) ); do :; done; set -m
    while ${TERMINAL_MODES}; do
      cd ${quote(workdir)} 2>/dev/null
      bash --noediting --login --noprofile -is $first
      ${markers.print("exit $?")}; first=
    done`;
}

/** The line to type for a command. It is sourced, so an unclosed quote is an error. Expanding `BASH` sets the serial. */
export function commandLine(command: string, serial: number, resetsModes: boolean): string {
  return `builtin . /dev/fd/219 219<<<${quote(command)}"\${BASH:__lorimer_serial=${serial}:0}"; { __lorimer_restore ${resetsModes ? 1 : ""}; } 2>/dev/null\n`;
}

/** A program that turns the terminal's echo on makes it show the lines that `commandLine` types. */
export function withoutEcho(output: string): string {
  return output.replace(/builtin \. \/dev\/fd\/219 219<<<(\$'[^']*'(\\\r?\n)?)+"\$\{BASH:__lorimer.{0,200}\r?\n/g, "");
}
