import { posix } from "node:path";
import {
  type ExecOptions,
  IMAGE_TESTS_DIR,
  MAX_READ_BYTES,
  type Sandbox,
  type SandboxState,
  tooLarge,
} from "../../../kernel/sandbox/sandbox.ts";
import { awaitHealth } from "../../../kernel/sandbox/stages.ts";
import { MAIN_SERVICE } from "../../../kernel/task/config.ts";
import type { Phase, Variables, Verifier } from "../../../kernel/task/task.ts";
import type { CommandResult, TerminalAction } from "../../../modules/contract.ts";
import { call, flags, lastLines, sandboxFault } from "../engine.ts";
import { quote } from "../shell/quote.ts";
import { Terminal } from "../shell/terminal.ts";
import { resolveVariables } from "../variables.ts";
import { type Container, copyArtifact, runScript, uploadFolder } from "./archives.ts";
import type { Deployment } from "./deployment.ts";
import { ROOT, type Shells } from "./shells.ts";
import { changedFiles, listProcesses } from "./state.ts";

export interface SandboxParts extends Container {
  /** The folders that lie outside the container's own file system. */
  volumes: string[];
  allowed: Variables;
  openVerifier(verifier: Verifier): Promise<ContainerSandbox | undefined>;
}

const LOG_DIRS = "/logs/agent /logs/verifier /logs/artifacts";
const IDLE_PROCESSES = 2;
const DEFAULT_ARTIFACT = { source: "/logs/artifacts", service: MAIN_SERVICE, exclude: [] };

export class ContainerSandbox implements Sandbox, Container {
  readonly deployment: Deployment;
  readonly shells: Shells;
  private user?: string;
  /** For each user that the agent has been: its own, and those that it named. */
  private readonly terminals = new Map<string, Terminal>();
  private startPids: number[] = [];
  private readonly openedAt = Date.now();
  private isClosed = false;
  /** Other work waits for the terminal's start, so that its shell gets the same process id each time. */
  private warm?: Promise<unknown>;

  constructor(private readonly parts: SandboxParts) {
    this.deployment = parts.deployment;
    this.shells = parts.shells;
  }

  /** Gives the container what Harbor would, and waits for its health check. */
  async prepare(phase: Phase): Promise<void> {
    const { environment, uploadsContext } = this.deployment.plan;
    await runScript(
      this,
      `mkdir -p ${quote(this.shells.workdir)} ${LOG_DIRS} && chmod 777 ${LOG_DIRS} &&
      if [ -d /tests ]; then cp -a /tests ${IMAGE_TESTS_DIR}; fi`,
    );
    if (uploadsContext) await this.upload(environment.dir, ".");
    await this.deployment.setNetwork(environment.network);
    if (environment.healthcheck) await awaitHealth(this, environment.healthcheck);
    this.startPids = (await listProcesses(this)).map(({ pid }) => pid).sort((a, b) => a - b);
    await this.enter(phase);
  }

  async terminal(action: TerminalAction, name?: string): Promise<CommandResult> {
    if (name) await this.warm;
    return this.currentTerminal(name).act(action);
  }

  /** Starts the terminal before it is needed. A failure shows at the first command. */
  warmUp(): void {
    this.warm = this.currentTerminal()
      .pid()
      .catch(() => {});
  }

  async exec(command: string, options: ExecOptions): Promise<CommandResult> {
    const { timeoutSeconds, user = this.user, env = {}, likeTerminal, likeAgent } = options;
    await this.warm;
    const setUp = likeTerminal || likeAgent ? await this.currentTerminal().environment(likeAgent) : "";
    return this.shells
      .of(user)
      .exec(setUp + command, this.shells.workdir, resolveVariables(env, this.parts.allowed), timeoutSeconds);
  }

  async write(path: string, text: string): Promise<void> {
    await this.warm;
    const file = this.absolute(path);
    const dir = quote(posix.dirname(file));
    const script = `exec 2>&1; [ -d ${dir} ] || mkdir -p ${dir} && cat >${quote(file)}`;
    const { status, output } = await this.shells.of(this.user).request(script, { input: Buffer.from(text) });
    if (status !== 0) throw sandboxFault(`Could not write ${file}: ${lastLines(output.toString())}`);
  }

  async read(path: string, maxBytes: number = MAX_READ_BYTES): Promise<string | undefined> {
    const file = quote(this.absolute(path));
    const { status, output } = await this.shells.of(ROOT).request(`[ -f ${file} ] && head -c ${maxBytes + 1} ${file}`);
    if (output.length > maxBytes) throw tooLarge(path, maxBytes);
    return status === 0 ? output.toString() : undefined;
  }

  async upload(hostDir: string, path: string): Promise<void> {
    await this.warm;
    await uploadFolder(this, hostDir, this.absolute(path));
  }

  async state(): Promise<SandboxState> {
    const files = await changedFiles(this, this.parts.volumes, this.openedAt);
    return { files, liveProcesses: await this.hasProcessesBeside(this.startPids) };
  }

  /** A daemon of the image, such as cron, can start work for the agent. A `sleep` and its shell cannot. */
  hasJobs(): Promise<boolean> {
    return this.hasProcessesBeside(this.startPids.slice(0, this.deployment.firstProcess ? undefined : IDLE_PROCESSES));
  }

  async stopAgent(): Promise<void> {
    const user = this.shells.keyOf(this.user);
    const own = [...this.terminals].filter(([key]) => key.split(" ")[0] === user);
    await Promise.all(own.map(([, terminal]) => terminal.stop()));
  }

  async enter({ user, network }: Phase): Promise<void> {
    this.user = user;
    await this.deployment.setNetwork(network);
  }

  /** As in Harbor, a collect hook that fails is no error: the tests find out what is missing. */
  async handOver(verifier: Verifier): Promise<Sandbox | undefined> {
    const { deployment, shells } = this;
    for (const { command, service, user, timeoutSeconds } of verifier.collect) {
      const args = ["exec", ...flags("--user", user), deployment.nameOf(service), "sh", "-c", command];
      if (service === MAIN_SERVICE) await shells.of(user).exec(command, shells.workdir, {}, timeoutSeconds);
      else await call(deployment.engine, args, { timeoutSeconds });
    }
    const separate = await this.parts.openVerifier(verifier);
    if (!separate) return undefined;
    try {
      for (const artifact of [DEFAULT_ARTIFACT, ...verifier.artifacts]) await copyArtifact(this, separate, artifact);
      return separate;
    } catch (error) {
      await separate.close();
      throw error;
    }
  }

  /** The engine takes a while to remove a container. Nothing need wait for that, but the process stays up for it. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const terminal of this.terminals.values()) terminal.close();
    this.shells.close();
    void this.deployment.remove();
  }

  private async hasProcessesBeside(known: readonly number[]): Promise<boolean> {
    const terminals = [...this.terminals.values()];
    // What sidecars hold cannot be seen, so they count.
    if (this.deployment.plan.services.length > 1 || terminals.some(({ isBusy }) => isBusy)) return true;
    const shellPids = await Promise.all(terminals.map((terminal) => terminal.pid()));
    const own = new Set([...known, ...(await this.shells.pids())]);
    const parents = new Map((await listProcesses(this)).map(({ pid, parent }) => [pid, parent]));
    for (const shell of shellPids) for (let pid = shell; pid > 0; pid = parents.get(pid) ?? 0) own.add(pid);
    return [...parents.keys()].some((pid) => !own.has(pid));
  }

  private currentTerminal(name?: string): Terminal {
    const key = this.shells.keyOf(this.user, name);
    const terminal = this.terminals.get(key) ?? new Terminal(this.shells.ptyHost(this.user, name));
    this.terminals.set(key, terminal);
    return terminal;
  }

  private absolute(path: string): string {
    return posix.resolve(this.shells.workdir, path);
  }
}
