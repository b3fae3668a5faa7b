/**
 * The contract between a harness and the kernel. It is the only import a mechanism may have outside its own module.
 *
 * A mechanism is the default export of `<module>/<id>.ts`. Code shared within a module lives in `<module>/shared/`.
 * Top-level variables are the mechanism's private state: they start fresh in each rollout.
 */

export const MODULES = ["loop", "tools", "observation", "context", "completion"] as const;
export type ModuleName = (typeof MODULES)[number];

/** The hook points that each module owns. */
export const HOOKS = {
  loop: ["afterModel", "stepEnd"],
  tools: ["toolList", "parse", "beforeTool", "run"],
  observation: ["afterTool"],
  context: ["taskStart", "stepStart", "beforeModel"],
  completion: ["doneClaim", "taskEnd"],
} as const;

/** The effects that each module may ask the kernel for. */
export const POWERS = {
  loop: ["ask"],
  tools: ["terminal", "inspect", "save"],
  observation: ["ask", "save"],
  context: ["ask", "inspect", "save"],
  completion: ["ask", "inspect"],
} as const;

/** Declares a mechanism of `module`. */
export function mechanism<M extends ModuleName, P extends string = never>(
  module: M,
  definition: Mechanism<M, P>,
): Mechanism<M, P> & { module: M } {
  return { ...definition, module };
}

export interface Mechanism<M extends ModuleName, P extends string = never> {
  /** The file's name without `.ts`. Unique in the harness. */
  id: string;
  /** One line. */
  purpose: string;
  /** Lower runs first at a hook point; ties go by id. Left out, it is 0. */
  order?: number;
  /** At most one mechanism of a harness may name a group. */
  group?: string;
  params?: Record<P, Param>;
  /** Asked once, before the rollout. Left out, the mechanism is on for every task. */
  when?: (task: TaskInfo, powers: Pick<Powers, "ask">) => boolean | Promise<boolean>;
  /** A hook that returns `undefined` changes nothing. One that throws, hangs or returns a bad value fails the trial. */
  hooks: { [H in (typeof HOOKS)[M][number]]?: Hook<H, Context<M, P>> };
}

export interface Param {
  value: number;
  min: number;
  max: number;
}

export type HookName = keyof HookPoints;
export type Hook<H extends HookName, C> = (
  input: HookPoints[H]["input"],
  context: C,
) => HookPoints[H]["output"] | undefined | Promise<HookPoints[H]["output"] | undefined>;

/** The hook points, in the order that a rollout meets them. */
export interface HookPoints {
  /** Once. Each mechanism gets the last one's result. */
  toolList: { input: Toolset; output: Toolset };
  /** Once. Each mechanism gets the last one's result. The kernel appends the toolset's guide to `system`. */
  taskStart: { input: Prompt; output: Prompt };
  /** Each returned note is added to the history as a user message. */
  stepStart: { input: { step: number }; output: string };
  /** Rewrites the history for good. It is called again, with `overflowed`, if the provider finds it too long. */
  beforeModel: { input: { tokens: number; overflowed: boolean }; output: Rewrite };
  /** Each mechanism gets the last one's result; the first gets no calls and no problems. */
  parse: { input: Turn; output: Pick<Turn, "calls" | "problems"> };
  /** The first answer wins. With none, the calls run. */
  afterModel: { input: Turn; output: Retry | Say | Stop | Claim };
  /** Each mechanism gets the last one's call, until one refuses it. */
  beforeTool: { input: ToolCall; output: { type: "amend"; args: ToolCall["args"] } | Refusal };
  /** The first answer wins. */
  run: { input: ToolCall; output: ({ type: "output" } & CommandResult) | Claim };
  /** Each mechanism gets the last one's text; the first gets the whole output. */
  afterTool: { input: Observation; output: string };
  /** Every mechanism is asked. The claim stands if none refuses it; the reasons reach the model. */
  doneClaim: { input: { summary: string }; output: Refusal };
  /** Every mechanism is asked. */
  stepEnd: { input: { observations: Observation[] }; output: Say | Stop };
  /** Once, before the tests run. */
  taskEnd: { input: { claimed: boolean }; output: undefined };
}

/** What a hook is given besides its input. `Date` and `Math.random` work too, and replay exactly. */
export type Context<M extends ModuleName, P extends string = never> = Pick<Powers, (typeof POWERS)[M][number]> & {
  params: Record<P, number>;
  task: TaskInfo;
  model: { protocol: Protocol; contextTokens: number };
  /** Counts from 1; it is 0 before the first step. */
  step: number;
  /** The agent's time so far. Waiting out a provider's rate limit does not count. */
  seconds: number;
  readonly tools: readonly Tool[];
  /** The history as the model will next see it. */
  readonly messages: readonly Message[];
  /** The last tool's output before any mechanism shaped it. */
  readonly fullOutput: string;
};

export interface Powers {
  /** A side call to the solver model, outside the history. Gives `undefined` if the prompt is too long for it. */
  ask(prompt: string): Promise<string | undefined>;
  /** Acts in the agent's persistent terminal. Returns as soon as the prompt is back, or when the wait is over. */
  terminal(action: TerminalAction): Promise<CommandResult>;
  /**
   * Runs a command in a fresh shell beside the agent's terminal, in the task's working directory, for up to 30 s.
   * It has the variables that the agent's shell started with. `$LORIMER_GREETING` is what that shell printed then.
   */
  inspect(command: string): Promise<CommandResult>;
  /** Writes a scratch file in the sandbox and gives its path. `name` is letters, digits, `.`, `_` and `-`. */
  save(name: string, text: string): Promise<string>;
}

export interface TaskInfo {
  instruction: string;
  /** The agent's deadline. */
  timeoutSeconds: number;
  /** A folder of skills in the sandbox, if the task has one. */
  skillsDir?: string;
}

/** Whether the model calls tools through its provider's API or writes the calls in its text. */
export type Protocol = "native" | "text";

export type Message =
  { role: "system" | "user"; text: string } | Reply | { role: "tool"; callId: string; name: string; text: string };

export interface Reply {
  role: "assistant";
  text: string;
  /** Native calls, with their arguments as the model wrote them. */
  calls: { id: string; name: string; json: string }[];
  /** True if the output limit ended the reply. */
  cut?: boolean;
  reasoning?: string;
  /** What the provider must be sent back, such as signed reasoning. Keep it with its reply. */
  providerState?: string;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: {
    type: "object";
    properties: Record<string, { type?: string; description?: string }>;
    required?: string[];
  };
}

export interface Toolset {
  tools: Tool[];
  /** How to call the tools, for the system prompt. */
  guide: string;
}

export interface Prompt {
  system: string;
  user: string;
}

/** Replaces `messages.slice(from, to)`. */
export interface Rewrite {
  from: number;
  to: number;
  messages: Message[];
}

export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface Turn {
  reply: Reply;
  calls: ToolCall[];
  /** Why parts of the reply could not be read as calls. */
  problems: string[];
}

/**
 * With `typeAhead`, a command waits its turn behind one that is still running, and the output says which of them ran.
 * Without, it interrupts that one. Keys go to the running program as they are; empty keys only wait.
 * An interrupt, or Ctrl-C among the keys, discards the commands that wait.
 */
export type TerminalAction =
  | { type: "command"; command: string; waitSeconds: number; typeAhead?: boolean }
  | { type: "keys"; keys: string; waitSeconds: number };

export interface CommandResult {
  /** Standard output and error together. Of a flood, the kernel keeps the head and the tail, with a marker between. */
  output: string;
  /** Left out when no command ended. */
  exitCode?: number;
  /** True if the command was still running when the wait was over. */
  running?: boolean;
}

export interface Observation extends Omit<CommandResult, "output"> {
  call: ToolCall;
  /** What the model is shown. */
  text: string;
}

/** Drops the reply and asks again. */
export type Retry = { type: "retry" };
/** Adds a user message. After the model, it also skips the reply's calls. */
export type Say = { type: "say"; text: string };
/** Gives up. The tests still run. */
export type Stop = { type: "stop"; reason: string };
/** Says that the task is done. The completion module decides whether that stands. */
export type Claim = { type: "claim"; summary: string };
export type Refusal = { type: "refuse"; reason: string };
