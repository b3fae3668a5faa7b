import { type Effect, journalPath } from "../../kernel/driver/journal.ts";
import type { Harness } from "../../kernel/harness/harness.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { jsonLines, writeText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import type { Trial } from "../../kernel/trial/trial.ts";
import type { Lab } from "../../measure/lab.ts";
import { ownTrace } from "../../mining/store/store.ts";
import { agentSteps } from "../../mining/trace/trace.ts";
import type { Protocol, Reply } from "../../modules/contract.ts";
import type { TaskTrial } from "../propose/casebook.ts";

export interface Change {
  /** The ATIF `step_id` of one of the model's replies. */
  step: number;
  /** What the model runs there instead. Left out, the step is dropped and the model is asked afresh. */
  command?: string;
}

/** The baseline's shell tool. */
const SHELL = "bash";

/**
 * Prepares a rollout that is the trial up to a step, has the change there, and is the model's own from then on. It runs
 * under the first of `harnesses` that replays the trial so far. Throws an `InputError`, at no cost, if it cannot be had.
 */
export async function preparePerturbation(
  lab: Lab,
  { task, trial }: TaskTrial,
  harnesses: readonly Harness[],
  { step, command }: Change,
): Promise<() => Promise<Trial>> {
  if (trial.multiStep) throw new InputError("A trial of a task with several steps cannot be perturbed.");
  const turns = agentSteps(ownTrace(lab.dirOf(trial)));
  const turn = turns.find(({ id }) => id === step)?.turn;
  const { start, effects } = lab.journalOf(trial);
  const at = effects.findIndex((one) => one.step === turn && !one.by && one.answer.type === "reply");
  const replied = effects[at];
  if (replied?.answer.type !== "reply") {
    throw new InputError(`Step ${step} is no reply of the model. These are: ${turns.map(({ id }) => id).join(", ")}.`);
  }
  const tool = turns.flatMap(({ calls }) => calls).find(({ kind }) => kind === "command")?.tool ?? SHELL;
  const reply = command ? replyThatRuns(command, tool, replied.answer.reply, start.model.protocol) : undefined;
  const changed: Effect[] = reply ? [{ ...replied, answer: { ...replied.answer, reply } }] : [];
  const kept = [...effects.slice(0, at), ...changed];

  // The changed journal is kept inside the trial's folder, and stands as the parent of the continuation.
  const parent: Trial = { ...trial, name: `${trial.name}/perturbed/${hashOf(step, command)}`, harness: "" };
  writeText(journalPath(lab.dirOf(parent)), jsonLines([start, ...kept]));
  for (const harness of harnesses) {
    const reach = await lab.reach(parent, harness);
    if (reach?.effects === kept.length && !reach.crash) return () => lab.renew(parent, task, harness, "perturb");
  }
  throw new InputError(
    `The trial ran under a harness that differs before step ${step}, so it cannot go on from there.`,
  );
}

/** The old reply's words are dropped, since they speak of the old command. */
function replyThatRuns(command: string, tool: string, old: Reply, protocol: Protocol): Reply {
  if (protocol === "native") {
    const call = { id: old.calls[0]?.id ?? "perturbed", name: tool, json: JSON.stringify({ command }) };
    return { role: "assistant", text: "", calls: [call] };
  }
  const fence = "`".repeat(Math.max(2, ...(command.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return { role: "assistant", text: `${fence}${tool}\n${command}\n${fence}`, calls: [] };
}

/** Where the sandbox could not be rebuilt, the lab has run a whole rollout instead, which says nothing of the change. */
export function faultOf({ fork, fault }: Trial): string | undefined {
  return fork ? fault?.message : "The sandbox could not be rebuilt up to that step, so the change was not tried.";
}
