import { posix } from "node:path";
import type { Sandbox } from "../../../kernel/sandbox/sandbox.ts";
import { CappedOutput } from "../output.ts";
import { KILLED } from "../shell/launch.ts";
import { quote } from "../shell/quote.ts";
import { type PtyHost, Terminal } from "../shell/terminal.ts";
import { ask, type Exec, excerpt, feedExcerpt, printing, report } from "./exec.ts";
import { openPolledPty } from "./pty.ts";

export type RemoteSandbox = Pick<Sandbox, "terminal" | "exec" | "write" | "stopAgent"> & {
  /** Call it last, unless the agent is stopped. Commands that still wait their turn then run with nobody watching. */
  leave(): Promise<void>;
};

/** The agent's part of a sandbox, made from nothing but one command at a time. That is all that Harbor offers. */
export async function remoteSandbox(exec: Exec): Promise<RemoteSandbox> {
  const [encoded = ""] = await ask(exec, report("$(printf %s \"$PWD\" | base64 | tr -d '\\n')"));
  const terminals = new Map<string, Terminal>();
  const host: PtyHost = {
    workdir: Buffer.from(encoded, "base64").toString(),
    openPty: (...args) => openPolledPty(exec, ...args),
    runBeside: exec,
  };
  const terminalNamed = (name = ""): Terminal => {
    const terminal = terminals.get(name) ?? new Terminal(host);
    terminals.set(name, terminal);
    return terminal;
  };
  return {
    terminal: (action, name) => terminalNamed(name).act(action),
    stopAgent: async () => void (await Promise.all([...terminals.values()].map((terminal) => terminal.stop()))),
    leave: async () => void (await Promise.all([...terminals.values()].map((terminal) => terminal.leave()))),

    async exec(command, { timeoutSeconds, likeTerminal, likeAgent }) {
      const setUp = likeTerminal || likeAgent ? await terminalNamed().environment(likeAgent) : "";
      const startedAt = performance.now();
      const [status, ...parts] = await ask(
        exec,
        `out=$(mktemp); timeout -s KILL ${Math.max(timeoutSeconds, 0.001)} bash -c ${quote(setUp + command)} </dev/null >"$out" 2>&1
        status=$?; size=$(stat -c %s "$out"); ${report("$status", ...excerpt("$out", 0))}; rm -f "$out"`,
      );
      const captured = new CappedOutput();
      feedExcerpt(parts, (bytes) => captured.add(bytes));
      const timedOut = Number(status) === KILLED && performance.now() - startedAt >= 1000 * timeoutSeconds;
      return timedOut
        ? { output: captured.take(), running: true }
        : { output: captured.take(), exitCode: Number(status) };
    },

    async write(path, text) {
      const [first = ":", ...rest] = printing(Buffer.from(text));
      await ask(exec, `mkdir -p ${quote(posix.dirname(path))} && ${first} >${quote(path)} && ${report()}`);
      for (const print of rest) await ask(exec, `${print} >>${quote(path)} && ${report()}`);
    },
  };
}
