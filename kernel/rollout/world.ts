import type { Message } from "../../modules/contract.ts";
import type { Answer, Effect, Request } from "../driver/journal.ts";
import type { Run } from "../driver/run.ts";
import type { Model, ModelRequest, ModelResult } from "../model/model.ts";
import { inputBytes } from "../model/usage.ts";
import { type Sandbox, SCRATCH_DIR } from "../sandbox/sandbox.ts";
import { InfrastructureError } from "../support/errors.ts";
import { millisecondsOf } from "../support/format.ts";
import { checkInterrupt } from "../support/interrupt.ts";

const INSPECT_SECONDS = 30;
/** How long past the task's deadline a reply is waited for. A slow one that comes is a timeout, and is scored. */
const MOST_GRACE_SECONDS = 300;
const MKTEMP_NAME = /\btmp\.[A-Za-z0-9]{6,}/g;

/** The fault of a rollout whose model was still silent well after the task's deadline. */
export const OVERDUE = "ReplyOverdueError";

/** The part of a sandbox that a harness can reach. */
export type AgentSandbox = Pick<Sandbox, "terminal" | "exec" | "write">;

export interface World {
  model: Model;
  sandbox: AgentSandbox;
  /** Keeps a copy of the journal elsewhere. No effect begins before it has returned. */
  mirror?: Mirror;
}

/** Hears each change to a journal. Replacing it by nothing removes it. */
export type Mirror = (path: string, change: "replace" | "append", text: string) => Promise<void>;

type SandboxRequest = Exclude<Request, { type: "model" | "ask" }>;

/** Carries out an effect for real. */
export async function perform(
  request: Request,
  run: Run,
  { model, sandbox }: World,
  seed: number,
): Promise<Pick<Effect, "answer" | "seconds">> {
  const { timeoutSeconds } = run.start.task;
  const secondsLeft = timeoutSeconds - run.seconds;
  if (isForSandbox(request)) {
    const began = performance.now();
    const answer = await touch(sandbox, request, secondsLeft);
    // Rounded up, so that a wait which the deadline cut short does end the rollout.
    return { answer, seconds: (Math.ceil(performance.now() - began) + 1) / 1000 };
  }
  const result = await completeWithin(
    secondsLeft + Math.min(timeoutSeconds, MOST_GRACE_SECONDS),
    model,
    request.type === "model"
      ? { messages: [...run.history.messages], tools: run.nativeTools, seed, mostInputTokens: mostInputOf(run) }
      : { messages: [{ role: "user", text: request.prompt }], tools: [], seed },
  );
  if (result.type === "outage" && result.isOwn)
    return { answer: { type: "rejected", message: result.message }, seconds: 0 };
  if (result.type === "outage") throw new InfrastructureError(result.kind, result.message, result.retryable, "model");
  if (result.type === "overflow") return { answer: result, seconds: 0 };
  return { answer: { type: "reply", reply: result.reply, usage: result.usage }, seconds: result.seconds };
}

/** Repeats a journal's effects in a fresh sandbox, and says whether each ended as it did before. */
export async function rebuild(sandbox: AgentSandbox, effects: readonly Effect[]): Promise<boolean> {
  for (const { request, answer } of effects) {
    if (!isForSandbox(request)) continue;
    const again = await touch(sandbox, request, Number.POSITIVE_INFINITY);
    if (answer.type !== "result" || again.type !== "result") continue;
    const [before, now] = [answer.result, again.result];
    if (before.exitCode !== now.exitCode || Boolean(before.running) !== Boolean(now.running)) return false;
    // The model would go on to use a temporary name that it was shown, and that file is not there.
    if (before.output.match(MKTEMP_NAME)?.some((name) => !now.output.includes(name))) return false;
  }
  return true;
}

export function isForSandbox(request: Request): request is SandboxRequest {
  return request.type !== "model" && request.type !== "ask";
}

/** The tokens that the provider counted for the last turn, and one for each byte that has come since. */
function mostInputOf({ transcript, history, nativeTools }: Run): number | undefined {
  const at = transcript.findLastIndex(({ type }) => type === "turn");
  const last = transcript[at];
  if (last?.type !== "turn") return undefined;
  const since = transcript.slice(at + 1).filter((entry) => entry.type !== "turn");
  const texts = [...last.problems, ...[...last.observations, ...since].map(({ text }) => text)];
  const added = [last.reply, ...texts.map((text): Message => ({ role: "user", text }))];
  const most = last.usage.inputTokens + last.usage.outputTokens + inputBytes({ messages: added, tools: [] });
  const isRewritten = since.some(({ type }) => type === "rewrite");
  return isRewritten ? Math.min(most, inputBytes({ messages: history.messages, tools: nativeTools })) : most;
}

/** A wait for the budget is not the model's time. */
async function completeWithin(seconds: number, model: Model, request: ModelRequest): Promise<ModelResult> {
  const controller = new AbortController();
  const giveUp = (): void =>
    controller.abort(
      new InfrastructureError(OVERDUE, "No reply came until well after the task's deadline.", true, "model"),
    );
  let due = performance.now() + millisecondsOf(seconds);
  let heldSince = 0;
  let timer = setTimeout(giveUp, millisecondsOf(seconds));
  const onHeld = (isHeld: boolean): void => {
    clearTimeout(timer);
    if (isHeld) heldSince = performance.now();
    else {
      due += performance.now() - heldSince;
      timer = setTimeout(giveUp, Math.max(0, due - performance.now()));
    }
  };
  try {
    return await model.complete({ ...request, signal: controller.signal, onHeld });
  } finally {
    clearTimeout(timer);
  }
}

async function touch(sandbox: AgentSandbox, request: SandboxRequest, secondsLeft: number): Promise<Answer> {
  if (request.type === "save") {
    const path = `${SCRATCH_DIR}/${request.name}`;
    await sandbox.write(path, request.text);
    return { type: "saved", path };
  }
  const result =
    request.type === "inspect"
      ? await sandbox.exec(request.command, {
          timeoutSeconds: Math.min(INSPECT_SECONDS, secondsLeft),
          likeTerminal: true,
        })
      : await sandbox.terminal({ ...request.action, waitSeconds: Math.min(request.action.waitSeconds, secondsLeft) });
  checkInterrupt();
  return { type: "result", result };
}
