import { MAIN_SERVICE } from "../../../kernel/task/config.ts";
import { flags, sandboxFault } from "../engine.ts";
import { Channel, spawnClient } from "../shell/channel.ts";
import { HAS_SCRIPT, onNewPty } from "../shell/launch.ts";
import { quote, scriptArguments } from "../shell/quote.ts";
import type { Pty, PtyHost } from "../shell/terminal.ts";
import type { Deployment } from "./deployment.ts";

export const ROOT = "root";

/** The channels into a main container: one for each user, opened when first needed and again if the agent killed it. */
export class Shells {
  private readonly channels = new Map<string, Channel>();
  private isClosed = false;

  constructor(
    private readonly deployment: Deployment,
    private readonly defaultUser: string,
    readonly workdir: string,
  ) {
    if (deployment.firstProcess) this.channels.set(this.keyOf(undefined), deployment.firstProcess);
  }

  /** Without a user, the image's own. A channel carries one terminal, so a named terminal has its own. */
  of(user: string | undefined, terminal?: string): Channel {
    const key = this.keyOf(user, terminal);
    const known = this.channels.get(key);
    if (known && (known.isOpen || known.isBroken || this.isClosed)) return known;
    const { engine } = this.deployment;
    const channel = new Channel(engine, this.execArguments(user), this.deployment.nameOf(MAIN_SERVICE));
    this.channels.set(key, channel);
    return channel;
  }

  /** The process ids of the channels' own shells. */
  async pids(): Promise<number[]> {
    const open = [...this.channels.values()].filter(({ isOpen }) => isOpen);
    return (await Promise.all(open.map((channel) => channel.request("echo $$")))).map(({ output }) => Number(output));
  }

  ptyHost(user: string | undefined, terminal?: string): PtyHost {
    return {
      workdir: this.workdir,
      openPty: async (...args) =>
        (await this.openSharedPty(this.of(user, terminal), ...args)) ?? this.openOwnPty(user, ...args),
      runBeside: async (script) => (await this.of(ROOT).request(script)).output.toString(),
      confirmAlive: async () => {
        const probe = (): Promise<unknown> => this.of(user).request(":");
        // What killed the agent's shell may have killed the channel too, and then a new one is opened.
        await probe().catch(probe);
      },
    };
  }

  close(): void {
    this.isClosed = true;
    // The first process ends when it is the container's turn to be removed.
    for (const channel of this.channels.values()) if (channel !== this.deployment.firstProcess) channel.close();
  }

  /** Where the image has util-linux, its `script` makes the terminal and the channel carries it: no engine process. */
  private async openSharedPty(
    channel: Channel,
    ...[script, onOutput, onClose]: Parameters<PtyHost["openPty"]>
  ): Promise<Pty | undefined> {
    channel.onSideOutput = onOutput;
    const { status } = await channel.request(`${HAS_SCRIPT} && exec 7> >(${onNewPty(script)} >&8 8>&-)`);
    if (status !== 0) return undefined;
    void channel.endedCleanly.then(onClose);
    return {
      write: (keys) =>
        void channel.request(`printf %s ${quote(keys)} >&7`).then(({ status }) => status && onClose(), onClose),
      close: () => void channel.request("exec 7>&-").catch(() => {}),
    };
  }

  private openOwnPty(user: string | undefined, ...[script, onOutput, onClose]: Parameters<PtyHost["openPty"]>): Pty {
    const { engine } = this.deployment;
    const { env, command } = scriptArguments(script);
    // Docker's client refuses --tty unless it has a terminal of its own.
    if (engine.kind === "docker")
      throw sandboxFault("Under Docker the image needs `script`. Install util-linux in it, or use Podman.");
    const options = ["--tty", "--detach-keys=", "--env", env, this.deployment.nameOf(MAIN_SERVICE)];
    const child = spawnClient(engine, [...this.execArguments(user), ...options, ...command]);
    child.on("close", onClose).stdout.on("data", onOutput);
    child.stderr.on("data", onOutput);
    return { write: (keys) => void child.stdin.write(keys), close: () => void child.kill("SIGKILL") };
  }

  private execArguments(user: string | undefined): string[] {
    return ["exec", "--interactive", "--workdir", "/", ...flags("--user", user === ROOT ? "0" : user)];
  }

  /** The same for every way to name the image's user or root. */
  keyOf(user: string | undefined, terminal?: string): string {
    const key = (user ?? this.defaultUser).replace(/^(0|0:0|root:root)?$/, ROOT);
    return terminal ? `${key} ${terminal}` : key;
  }
}
