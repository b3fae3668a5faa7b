import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import type { Engine } from "../engine.ts";

/** Everything that this process makes in an engine carries this label. */
export const OWNER_LABEL: string = `lorimer.owner=${process.pid}-${randomUUID()}`;

/**
 * Its input ends when this process does, however that happens. It waits up to a day for an engine that is down, and
 * sweeps again for what was still being made.
 */
const SWEEP = `
  while read -r line; do open=$line; done
  [ "$open" = 0 ] && exit
  waited=0
  until "$0" version; do
    [ $? != 127 ] && [ $waited -lt 86400 ] || exit
    pause=$((waited < 60 ? 1 : 10)); sleep $pause; waited=$((waited + pause))
  done
  for pause in 1 5 0; do
    for id in $("$0" ps -aq --filter "label=$1"); do "$0" rm -f -v "$id"; done
    for id in $("$0" network ls -q --filter "label=$1"); do "$0" network rm "$id"; done
    for id in $("$0" volume ls -q --filter "label=$1"); do "$0" volume rm "$id"; done
    sleep $pause
  done`;

const reapers = new Map<string, { input: Socket; open: number }>();

/** Until the returned function is called, this process's end makes a watcher remove what it left in the engine. */
export function reapOnExit({ command }: Engine): () => void {
  const reaper = reapers.get(command) ?? { input: startReaper(command), open: 0 };
  reapers.set(command, reaper);
  const count = (change: number): void => {
    reaper.open += change;
    reaper.input.write(`${reaper.open}\n`);
  };
  count(1);
  return () => count(-1);
}

function startReaper(command: string): Socket {
  const child = spawn("/bin/sh", ["-c", SWEEP, command, OWNER_LABEL], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {}).unref();
  return (child.stdin as Socket).on("error", () => {}).unref();
}
