import type { Model, ModelRequest, ModelResult } from "../../kernel/model/model.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Task } from "../../kernel/task/task.ts";
import type { Protocol, Reply } from "../../modules/contract.ts";
import { tokensIn } from "./cues.ts";
import { luckOf, mindOf, tokensOf } from "./mind.ts";
import { DRIFT_TOKENS, HAYSTACK_TOKENS, PATIENCE, RATES } from "./rates.ts";
import { type Intent, replyOf } from "./replies.ts";
import { type Script, scriptOf } from "./script.ts";
import { answerSideCall } from "./side-calls.ts";
import { decide } from "./solver.ts";
import { textOf } from "./transcript.ts";

export interface SimOptions {
  protocol?: Protocol;
  contextTokens?: number;
}

type FindScript = (text: string) => Script | undefined;

/** Raise it when `sim` behaves differently, so that stored trials are not taken for its own. */
const VERSION = 2;
const LOST: Intent = { type: "claim", thought: "I see no task that I know how to do." };

/** The simulated solver: a seeded function of the request and of the reference steps of the task that it names. */
export function simModel(tasks: readonly Task[], options: SimOptions = {}): Model {
  const { protocol = "native", contextTokens = 8000 } = options;
  const hash = hashOf(VERSION, RATES, PATIENCE, DRIFT_TOKENS, HAYSTACK_TOKENS, protocol, contextTokens);
  const price = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };
  const findScript = scriptFinder(tasks);
  return {
    info: { name: "sim", hash, protocol, contextTokens, maxOutputTokens: 1000, price, simulated: true, ranges: {} },
    async complete(request): Promise<ModelResult> {
      const inputTokens = tokensOf(request.messages) + tokensIn(JSON.stringify(request.tools));
      if (inputTokens > contextTokens) return { type: "overflow" };
      const reply = respond(request, findScript);
      const outputTokens = tokensOf([reply]);
      const seconds = 1 + inputTokens / 4000 + outputTokens / 50;
      return { type: "reply", reply, usage: { inputTokens, cachedTokens: 0, outputTokens, usd: 0 }, seconds };
    },
  };
}

function respond({ messages, tools, seed }: ModelRequest, findScript: FindScript): Reply {
  const script = findScript(textOf(messages.slice(0, 2))) ?? findScript(textOf(messages));
  const luck = luckOf(seed);
  if (messages.length === 1 && tools.length === 0) {
    return { role: "assistant", text: answerSideCall(textOf(messages), script, luck), calls: [] };
  }
  const intent = script ? decide(mindOf(messages, tools, script, luck)) : LOST;
  return replyOf(intent, tools.length > 0, `call_${hashOf(seed).slice(0, 8)}`);
}

/** One instruction may hold another, so the longest is tried first. Steps are read when first needed. */
function scriptFinder(tasks: readonly Task[]): FindScript {
  const entries = tasks
    .map((task): { task: Task; script?: Script } => ({ task }))
    .sort((a, b) => b.task.instruction.length - a.task.instruction.length);
  return (text) => {
    const entry = entries.find(({ task }) => text.includes(task.instruction.trim()));
    if (entry) entry.script ??= scriptOf(entry.task);
    return entry?.script;
  };
}
