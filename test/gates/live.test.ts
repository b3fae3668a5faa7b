import { expect, it } from "vitest";
import { liveGate } from "../../gates/live.ts";
import { witnessesOf } from "../../gates/witness.ts";
import { commandsModel, starterTasks, testLab } from "../support/lab.ts";
import { baselineWith } from "../support/mechanisms.ts";
import { probe } from "./edits.ts";

it("does not hold a crash that the parent has too against an edit that leaves that mechanism alone", async () => {
  const crash = 'if (context.step > 1) throw new Error("old");';
  const parent = baselineWith(probe(crash, { id: "faulty" }));
  const tasks = starterTasks({ perFamily: 1, families: ["count-level", "unique-tags"] });
  const lab = testLab(commandsModel("echo first", "echo second"));
  const witnesses = await witnessesOf(lab, parent, tasks);
  const gate = (edit) => liveGate({ lab, parent, edit, tasks, witnesses });

  expect(await gate(probe('return text + "!";'))).toMatchObject({ passed: true });
  const stillFaulty = probe(`${crash} return text + "!";`, { id: "faulty" });
  expect((await gate(stillFaulty)).reasons[0]).toMatch(/crashes in a live rollout, in faulty/);
  await lab.close();
});
