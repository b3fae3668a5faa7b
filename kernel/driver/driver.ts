import type { Claim, ToolCall } from "../../modules/contract.ts";
import { hashOf } from "../support/hash.ts";
import type { Ending } from "../trial/trial.ts";
import type { Hooks } from "./hooks.ts";
import type { Run, Steps, TurnRecord } from "./run.ts";

/** The highest `max_steps`. */
export const MOST_STEPS = 10_000;
const MAX_OVERFLOWS_PER_STEP = 3;

/** The agent's loop. It only calls the hooks in their order; every choice in it belongs to a module. */
export function* drive(run: Run, hooks: Hooks): Steps<Ending> {
  yield* begin(run, hooks);
  let ending: Ending | undefined;
  while (!ending && run.step < run.start.maxSteps) {
    run.step++;
    ending = yield* step(run, hooks);
  }
  yield* hooks.all("taskEnd", { claimed: ending?.type === "claim" });
  return ending ?? { type: "step-limit" };
}

function* begin(run: Run, hooks: Hooks): Steps<void> {
  yield* hooks.select();
  const { tools, guide } = yield* hooks.chain("toolList", { tools: [], guide: "" }, (toolset) => toolset);
  run.tools = tools;
  const prompt = yield* hooks.chain("taskStart", { system: "", user: run.start.task.instruction }, (value) => value);
  const system = `${prompt.system}\n\n${guide}`.trim();
  if (system) run.say("system", system);
  run.say("user", prompt.user);
}

function* step(run: Run, hooks: Hooks): Steps<Ending | undefined> {
  for (const note of yield* hooks.all("stepStart", { step: run.step })) run.say("user", note);
  const turn = yield* queryModel(run, hooks);
  if (!turn) return { type: "overflow", reason: "the history does not fit the model's context" };

  const { reply } = turn;
  const parsed = yield* hooks.chain("parse", { calls: [], problems: [] }, (value) => ({ reply, ...value }));
  Object.assign(turn, parsed);
  const next = yield* hooks.first("afterModel", { reply, ...parsed });
  if (next?.type === "stop") return next;
  if (next?.type === "retry") return undefined;
  run.history.add(reply);

  if (next?.type === "say") run.say("user", next.text);
  else if (next?.type === "claim") {
    const objections = yield* judge(next, hooks);
    if (!objections) return { type: "claim" };
    run.say("user", objections);
  } else if (yield* act(run, hooks, turn)) return { type: "claim" };

  for (const last of yield* hooks.all("stepEnd", { observations: turn.observations })) {
    if (last.type === "stop") return last;
    if (last.type === "say") run.say("user", last.text);
  }
  return undefined;
}

/** Gives `undefined` if the context module cannot make the history fit. */
function* queryModel(run: Run, hooks: Hooks): Steps<TurnRecord | undefined> {
  let tooLong: string | undefined;
  for (let overflows = 0; overflows <= MAX_OVERFLOWS_PER_STEP; overflows++) {
    yield* rewriteHistory(run, hooks, overflows > 0);
    if (run.history.hash === tooLong) return undefined;
    const answer = yield { request: { type: "model", hash: hashOf(run.history.hash, run.nativeTools) } };
    if (answer.type === "reply") return run.transcript.findLast((entry) => entry.type === "turn");
    tooLong = run.history.hash;
  }
  return undefined;
}

function* rewriteHistory(run: Run, hooks: Hooks, overflowed: boolean): Steps<void> {
  for (const mechanism of hooks.at("beforeModel")) {
    const rewrite = yield* hooks.call(mechanism, "beforeModel", { tokens: run.history.tokens, overflowed });
    if (!rewrite) continue;
    run.history.rewrite(rewrite);
    const text = rewrite.messages.map((message) => message.text).join("\n\n");
    run.transcript.push({ type: "rewrite", text, removed: rewrite.to - rewrite.from, seconds: run.seconds });
  }
}

/** Runs the turn's calls, and says whether a claim of done stood. */
function* act(run: Run, hooks: Hooks, turn: TurnRecord): Steps<boolean> {
  for (const call of turn.calls) {
    const observation = yield* useTool(run, hooks, call);
    if (!observation) return true;
    turn.observations.push(observation);
    run.history.add({ role: "tool", callId: call.id, name: call.name, text: observation.text });
  }
  if (turn.problems.length > 0) run.say("user", turn.problems.join("\n"));
  return false;
}

/** Gives `undefined` if the call was a claim of done that stood. */
function* useTool(run: Run, hooks: Hooks, asked: ToolCall): Steps<TurnRecord["observations"][number] | undefined> {
  let call = asked;
  for (const mechanism of hooks.at("beforeTool")) {
    const check = yield* hooks.call(mechanism, "beforeTool", call, { type: "amend", args: call.args });
    if (check?.type === "refuse") return { call, text: check.reason, refused: true };
    if (check) call = { ...call, args: check.args };
  }
  const result = yield* hooks.first("run", call);
  if (!result) return { call, text: `There is no tool named ${call.name}.`, refused: true };
  if (result.type === "claim") {
    const objections = yield* judge(result, hooks);
    return objections ? { call, text: objections } : undefined;
  }
  const { output, exitCode, running } = result;
  run.fullOutput = output;
  const text = yield* hooks.chain("afterTool", output, (shown) => ({ call, exitCode, running, text: shown }));
  return { call, exitCode, running, text, outputBytes: Buffer.byteLength(output) };
}

/** The completion module's reasons against a claim, if it has any. */
function* judge({ summary }: Claim, hooks: Hooks): Steps<string | undefined> {
  const refusals = yield* hooks.all("doneClaim", { summary });
  return refusals.length > 0 ? refusals.map(({ reason }) => reason || "Not done yet.").join("\n\n") : undefined;
}
