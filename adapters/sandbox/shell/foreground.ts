const DYING_SECONDS = 5;

/** The shell's foreground process group, as `$6` of its status line. Its state is `$1`. */
function readStatus(shellPid: number): string {
  return `read -r stat </proc/${shellPid}/stat && set -- \${stat##*) } && (($6 > 1))`;
}

/** A loop over all processes, each with its id as `$pid` and its status line from the state on as `$1`, `$2`… */
function eachProcess(body: string): string {
  return `for file in /proc/[0-9]*/stat; do
      read -r stat <$file || continue; pid=\${stat%% *}; set -- \${stat##*) }; ${body}
    done`;
}

/**
 * A script that prints `yes` if only typing can move a shell's foreground on: each of its processes has one thread, and
 * is blocked for good on its input or on a child, and one of those inputs is the terminal. The numbers are those of the
 * system calls read, pselect6 and wait4. Where /proc does not show them, it prints nothing.
 */
export function awaitsTyping(shellPid: number): string {
  return `(${readStatus(shellPid)} || exit; group=$6; answer=
    case $HOSTTYPE in x86_64) read=0 select=270 wait=61;; aarch64) read=63 select=72 wait=260;; *) exit;; esac
    ${eachProcess(`(($3 == group)) || continue
      ((\${18} == 1)) && read -r call first _ _ _ timeout _ </proc/$pid/syscall || exit
      case "$call $first $timeout" in
        "$read 0x0 "* | "$select 0x1 0x0") [[ -c /proc/$pid/fd/0 ]] && answer=yes;;
        "$wait "*) ;;
        *) exit;;
      esac`)}
    echo $answer) 2>/dev/null; :`;
}

/** A script that kills the process group in a shell's foreground. */
export function killForeground(shellPid: number): string {
  return `${readStatus(shellPid)} && kill -9 -- -$6`;
}

/**
 * A script that kills the foreground group, everything descended from it, and the shell, which would otherwise go on
 * to the rest of its command line. Each process is frozen when found, so that none forks out of reach.
 * Background jobs stay, except those that the shell sits in `wait` for: its children with ids above `awaitedAbove`.
 * The shell must be dead before the rest are looked for: until then, every background job counts as its descendant.
 */
export function killCommand(shellPid: number, awaitedAbove?: number): string {
  const addAwaited = `[[ $1 = S && $6 = ${shellPid} ]] &&
    ${eachProcess(`(($2 == ${shellPid} && pid > ${awaitedAbove})) && groups+="$3 "`)}`;
  return `(${readStatus(shellPid)} || exit; groups=" $6 "; pids=" "
    ${awaitedAbove === undefined ? "" : addAwaited}
    kill -9 ${shellPid}; SECONDS=0
    while read -r stat </proc/${shellPid}/stat && [[ \${stat##*) } != Z* ]] && ((SECONDS < ${DYING_SECONDS})); do :; done
    until [[ $pids = "\${before-}" ]]; do
      before=$pids
      ${eachProcess(`[[ $pids != *" $pid "* && ($groups = *" $3 "* || $pids = *" $2 "*) ]] || continue
        kill -STOP $pid; pids+="$pid "; groups+="$3 "`)}
    done
    kill -9 $pids) 2>/dev/null`;
}
