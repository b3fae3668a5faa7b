import { sandboxFault } from "../engine.ts";
import { HAS_SCRIPT, onNewPty } from "../shell/launch.ts";
import { quote } from "../shell/quote.ts";
import type { Pty, PtyHost } from "../shell/terminal.ts";
import { ask, type Exec, excerpt, feedExcerpt, printing, report } from "./exec.ts";

/** No poll is longer, so that a terminal can be stopped soon. */
const LONGEST_POLL_SECONDS = 3;

/** A pseudo-terminal that outlives each `exec`: it reads a named pipe and writes a file. */
export async function openPolledPty(
  exec: Exec,
  ...[script, onOutput, onClose]: Parameters<PtyHost["openPty"]>
): Promise<Pty> {
  const serve = `(${onNewPty(script)} <>"$0/in" >>"$0/out" 2>&1); : >"$0/ended"`;
  // Without job control, a background command and all below it would ignore Ctrl-C.
  const [found = ""] = await ask(
    exec,
    `if ${HAS_SCRIPT}; then
      dir=$(mktemp -d /tmp/.terminal.XXXXXX) && mkfifo "$dir/in" && : >"$dir/out" || exit
      set -m; setsid bash -c ${quote(serve)} "$dir" </dev/null >/dev/null 2>&1 &
    fi; ${report("$dir")}`,
  );
  if (!found) throw sandboxFault("The image needs `script`. Install util-linux in it.");
  const dir = quote(found);
  let [keys, offset] = ["", 0];
  const pty: Required<Pty> = {
    write(typed) {
      keys += typed;
    },
    async poll(seconds) {
      const sends = printing(Buffer.from(keys)).map((print) => `${print} | timeout 10 cat 1<>${dir}/in`);
      keys = "";
      for (const send of sends.slice(0, -1)) await exec(send);
      const wait = awaitMarker(offset, Math.min(seconds, LONGEST_POLL_SECONDS));
      // What has been read is punched out of the file, so that a flood does not fill the disk.
      const [size, state, ...parts] = await ask(
        exec,
        `cd ${dir} 2>/dev/null || { ${report(`${offset}`, "ended")}; exit; }
        ${sends.at(-1) ?? ""}
        ${wait}
        ${report("$size", "$state", ...excerpt("out", offset))}
        fallocate -p -l "$size" out 2>/dev/null; :`,
      );
      offset = Number(size);
      feedExcerpt(parts, onOutput);
      if (state === "ended") onClose();
      // What was heard may have started the next command.
      else if (keys) await pty.poll(0);
    },
    // The shell stays, as the services that it started must.
    close() {},
  };
  return pty;
}

/** Sets `size` and `state` once the new output has a marker near its end, or the time is up. */
function awaitMarker(offset: number, seconds: number): string {
  return `sleep ${seconds.toFixed(3)} >/dev/null 2>&1 & timer=$!; pause=0.005
    while :; do
      [ -e ended ] && state=ended; kill -0 $timer 2>/dev/null || late=1
      size=$(stat -c %s out || echo ${offset}); new=$((size - ${offset}))
      [[ $state$late || $(tail -c $((new < 4096 ? new : 4096)) out | tr -cd '\\036') ]] && break
      sleep $pause; pause=0.05
    done; kill $timer 2>/dev/null; size=$(stat -c %s out || echo ${offset})`;
}
