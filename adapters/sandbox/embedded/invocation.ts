import type { Variables } from "../../../kernel/task/task.ts";
import type { Files } from "./files.ts";

/** What a shell carries from one command to the next. */
export interface Shell {
  cwd: string;
  exported: Variables;
  unexported: Variables;
  lastStatus: number;
  /** The parsed definitions, by name. */
  functions: Map<string, unknown>;
}

/** An invocation holds all that its command can see, so any worker can run it, and a lost worker loses nothing. */
export interface Invocation {
  command: string;
  files: Files;
  shell: Shell;
  /** `sleep` takes no real time, but counts against this. */
  waitSeconds: number;
  /** The real time after which the command is stopped. */
  limitMs: number;
}

export interface Outcome {
  output: string;
  /** Left out if the command had not ended when its time was over. */
  exitCode?: number;
  files: Files;
  shell: Shell;
}
