const DYING_SECONDS = 5;

/** The shell's foreground process group, as `$6` of its status line. Its state is `$1`. */
function readStatus(shellPid: number): string {
  return `read -r stat </proc/${shellPid}/stat && set -- \${stat##*) } && (($6 > 1))`;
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
  const eachProcess = (body: string): string => `for file in /proc/[0-9]*/stat; do
      read -r stat <$file || continue; pid=\${stat%% *}; set -- \${stat##*) }; ${body}
    done`;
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
