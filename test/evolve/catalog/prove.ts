import { expect } from "vitest";
import { liveGate } from "../../../gates/live.ts";
import { staticGate } from "../../../gates/static.ts";
import { witnessesOf } from "../../../gates/witness.ts";
import { journalPath, readJournal } from "../../../kernel/driver/journal.ts";
import { applyEdits, baselineHarness, moduleOf } from "../../../kernel/harness/harness.ts";
import { dryReplay } from "../../../measure/replay.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { scriptedModel, testLab } from "../../support/lab.ts";
import { DONE } from "./support.ts";

/** A model's script: the agent's replies by turn, and then claims of done. `aside` answers first where it can. */
export function script(replies, aside = (_request, _turn): unknown => undefined) {
  return (request, turn) => aside(request, turn) ?? replies[turn] ?? DONE;
}

export function lastText(request) {
  return request.messages.at(-1).text;
}

export function textsOf(request, role) {
  return request.messages.filter((message) => message.role === role).map(({ text }) => text);
}

/**
 * Rolls out the parent with one edit, and gives what the model was asked. It also asserts that the rollout replays
 * identically, and that the edit passes the static and the live gate.
 */
export async function prove(edit, reply, { parent = baselineHarness(), info = {}, files = {} } = {}) {
  const tasks = ["first-task", "second-task"].map((name) => ({
    ...taskOf({ ...files, "tests/test.sh": `echo 1 > /logs/verifier/reward.txt # ${name}` }),
    name,
  }));
  const model = scriptedModel(reply, info);
  const lab = testLab(model);
  const harness = applyEdits(parent, edit);
  const trial = await lab.trial(harness, tasks[0], "1");
  const requests = [...model.requests];
  expect(trial.ending).toMatchObject({ type: "claim" });

  const journal = readJournal(journalPath(lab.dirOf(trial)));
  expect(await dryReplay(trial, journal, harness)).toEqual({ fired: trial.fired });

  const module = moduleOf(Object.keys(edit)[0]);
  const witnesses = await witnessesOf(lab, parent, tasks);
  const checks = [
    await staticGate({ parent, edit, module, tasks }),
    await liveGate({ lab, parent, edit, tasks, witnesses }),
  ];
  expect(checks.filter(({ passed }) => !passed)).toEqual([]);
  expect(checks[1]).toMatchObject({ identical: false });
  await lab.close();

  const last = requests.at(-1);
  return { trial, requests, said: textsOf(last, "user"), shown: textsOf(last, "tool") };
}
