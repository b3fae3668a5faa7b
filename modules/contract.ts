/**
 * The contract between a harness and the kernel. It is the only import a mechanism may have outside its own module.
 *
 * A mechanism is the default export of `<module>/<id>.ts`. Code shared within a module lives in `<module>/shared/`.
 * Top-level variables are the mechanism's private state: they start fresh in each rollout.
 * A module owns decisions, which are its hooks. Every mechanism has every power, and may offer tools of its own.
 * A field that is not named here is an error, unless it is the hook's own input, passed on.
 */

export const MODULES = ["loop", "tools", "observation", "context", "completion"] as const;
export type ModuleName = (typeof MODULES)[number];

/** The hook points that each module owns. */
export const HOOKS = {
  loop: ["sample", "choose", "afterModel", "stepEnd"],
  tools: ["toolList", "parse", "beforeTool", "run"],
  observation: ["afterTool"],
  context: ["taskStart", "stepStart", "beforeModel"],
  completion: ["doneClaim", "taskEnd"],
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
  when?: (task: TaskInfo, context: Context<P>) => boolean | Promise<boolean>;
  /** Tools of its own, by name. They start `toolList`, and their calls pass `beforeTool` and `afterTool` as any do. */
  tools?: Record<string, Omit<Tool, "name"> & { run: Handler<ToolCall["args"], string | Output | Claim, P> }>;
  /** A hook that returns `undefined` changes nothing. One that throws, hangs or returns a bad value fails the trial. */
  hooks?: {
    [H in (typeof HOOKS)[M][number]]?: Handler<HookPoints[H]["input"], HookPoints[H]["output"] | undefined, P>;
  };
}

export interface Param {
  value: number;
  min: number;
  max: number;
}

export type HookName = keyof HookPoints;
export type Handler<In, Out, P extends string = never> = (input: In, context: Context<P>) => Out | Promise<Out>;

/** The hook points, in the order that a rollout meets them. */
export interface HookPoints {
  /** Once. Each mechanism gets the last one's result. */
  toolList: { input: Toolset; output: Toolset };
  /** Once. Each mechanism gets the last one's result. The kernel appends the toolset's guide to `system`. */
  taskStart: { input: Prompt; output: Prompt };
  /** Each returned note is added to the history as a user message. */
  stepStart: { input: { step: number }; output: string };
  /** How this step's model call is made, and for how many replies (1 to 8, each paid for). Later fields win. */
  sample: { input: { step: number }; output: Sampling & { replies?: number } };
  /** Rewrites the history for good. It is called again, with `overflowed`, if the provider finds it too long. */
  beforeModel: { input: { tokens: number; overflowed: boolean }; output: Rewrite };
  /** Each mechanism gets the last one's result; the first gets no calls and no problems. */
  parse: { input: Turn; output: Pick<Turn, "calls" | "problems"> };
  /** Of several replies, the index of the one to keep. The first answer wins. With none, it is 0. */
  choose: { input: { turns: Turn[] }; output: number };
  /** The first answer wins. With none, the calls run. */
  afterModel: { input: Turn; output: Retry | Say | Stop | Claim | Back };
  /** Each mechanism gets the last one's call, until one refuses it. */
  beforeTool: { input: ToolCall; output: { type: "amend"; args: ToolCall["args"] } | Refusal };
  /** The first answer wins. */
  run: { input: ToolCall; output: Output | Claim };
  /** Each mechanism gets the last one's text; the first gets the whole output. A claim has none, and skips it. */
  afterTool: { input: Observation; output: string };
  /** Every mechanism is asked. The claim stands if none refuses it; the reasons reach the model. */
  doneClaim: { input: { summary: string }; output: Refusal };
  /** Every mechanism is asked. The answers are carried out in order, until one ends the rollout. */
  stepEnd: { input: { observations: Observation[] }; output: Say | Stop | Claim | Back };
  /** Once, before the tests run. */
  taskEnd: { input: { claimed: boolean }; output: undefined };
}

/** What a hook is given besides its input. `Date` and `Math.random` work too, and replay exactly. */
export interface Context<P extends string = never> extends Powers {
  params: Record<P, number>;
  task: TaskInfo;
  model: { protocol: Protocol; contextTokens: number; seesImages?: boolean; hasHelper?: boolean };
  /** Counts from 1; it is 0 before the first step. */
  step: number;
  /** The agent's time so far. Waiting out a provider's rate limit does not count. */
  seconds: number;
  readonly tools: readonly Tool[];
  /** The history as the model will next see it. */
  readonly messages: readonly Message[];
  /** The last tool's output before any mechanism shaped it. */
  readonly fullOutput: string;
  /** The `.md` and `.txt` files in the module's subfolders, by path from the module, such as `skills/git.md`. */
  readonly files: Readonly<Record<string, string>>;
}

/** Their time and tokens count as the agent's. One call of a hook or a tool may await 500 of them. */
export interface Powers {
  /** A side call to the solver, outside the history. Gives `undefined` if it is too long for the model. */
  ask(prompt: string): Promise<string | undefined>;
  ask(question: Question): Promise<Reply | undefined>;
  /**
   * Acts in the agent's persistent terminal, or in one of up to 8 others, which starts when it is first named.
   * Returns as soon as the prompt is back, when the wait is over, or when the program is seen to wait for typing.
   */
  terminal(action: TerminalAction, name?: string): Promise<CommandResult>;
  /**
   * Runs a command in a fresh shell, and kills it after `waitSeconds` (30; at most, until the deadline).
   * It has the directory and variables that the agent's terminal started with, or with `likeAgent` those of its last
   * prompt. `$LORIMER_GREETING` is what that terminal printed as it started.
   */
  inspect(command: string, options?: { waitSeconds?: number; likeAgent?: boolean }): Promise<CommandResult>;
  /** A whole file, as the agent would find it. Gives one of: UTF-8 text (to 4 MiB), an image (to 3 MiB), or why not. */
  read(path: string): Promise<{ text?: string; image?: Image; error?: string }>;
  /** Writes a whole file of up to 4 MiB as the agent would, and makes its folders. */
  write(path: string, text: string): Promise<{ error?: string }>;
  /** Writes a scratch file in the sandbox and gives its path. `name` is letters, digits, `.`, `_` and `-`. */
  save(name: string, text: string): Promise<string>;
  /**
   * Keeps the history and a copy of `folders` (left out, the task's working directory), for the loop to go `Back` to.
   * Gives `undefined` if they cannot be copied, as `/` and `/tmp` cannot. With no folders it keeps the history alone.
   */
  checkpoint(folders?: string[]): Promise<number | undefined>;
  /** Shows a user message at the next model call. It stays in the history, unless it is for that call only: `once`. */
  note(text: string, options?: { once?: boolean; images?: Image[] }): void;
  /** Makes a JSON value readable under this mechanism's id, in place of the last one. */
  publish(value: unknown): void;
  /** What a mechanism last published. It may be absent or have changed, so check the value and do without it. */
  published(id: string): unknown;
}

/** Each is brought within the range that the user allows, and ignored by a model that has no such setting. */
export interface Sampling {
  temperature?: number;
  effort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
}

export interface Question extends Sampling {
  messages: Message[];
  /** Their calls come back in the reply's `calls`, under either protocol. Running them is up to the mechanism. */
  tools?: Tool[];
  /** Puts the history before `messages` and offers the agent's tools, not `tools`, so that the cache stays warm. */
  branch?: boolean;
  /** Asks the helper model, if the user has allowed one, and else the solver. */
  helper?: boolean;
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
  | { role: "system" | "user"; text: string; images?: Image[] }
  | Reply
  | { role: "tool"; callId: string; name: string; text: string; images?: Image[] };

/** A model that sees no images is told that one was left out. */
export interface Image {
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  base64: string;
}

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
    properties: Record<string, { type?: string; description?: string; [keyword: string]: unknown }>;
    required?: string[];
    [keyword: string]: unknown;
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

/** A tool's result. */
export type Output = { type: "output"; images?: Image[] } & CommandResult;
/** Drops the reply and asks again. */
export type Retry = { type: "retry" };
/** Adds a user message. After the model, it also skips the reply's calls. */
export type Say = { type: "say"; text: string };
/** Gives up. The tests still run. */
export type Stop = { type: "stop"; reason: string };
/** Says that the task is done. The completion module decides whether that stands. */
export type Claim = { type: "claim"; summary: string };
/** Restores a checkpoint's history and folders, then adds `text`. Variables, terminals and processes stay as they are. */
export type Back = { type: "back"; checkpoint: number; text?: string };
export type Refusal = { type: "refuse"; reason: string };
