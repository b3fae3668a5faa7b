import { expect, test } from "vitest";
import { reviewLedger } from "../../../evolve/experiment/ledger/review.ts";

/** A round whose batch ran the tasks in `passed`, and saw a rut in `ruts`. */
function round(round, passed, ruts = [], edits = []) {
  return [
    { round, type: "observation", source: "batch", passed, edits },
    { round, type: "diagnosis", symptom: "rut", basis: ruts.length > 0 ? "observed" : "predicted", tasks: ruts },
  ];
}

test("a failure class vanishes only when its tasks ran again, and can return", () => {
  const rounds = [
    round(1, { a: false }, ["a"]),
    round(2, { b: true }),
    round(3, { a: false }, ["a"]),
    round(4, { a: true }),
    round(5, { b: false }, ["b"]),
  ];
  const courses = rounds.map((_, last) => reviewLedger(rounds.slice(0, last + 1).flat()).failures[0].course);
  expect(courses).toEqual(["new", "new", "persists", "vanished", "returned"]);
});

test("a prediction is scored by the first rollouts that held its edit", () => {
  const { predictions, fixes } = reviewLedger([
    ...round(1, { a: false, b: false, c: false }, ["a", "b"]),
    { round: 1, type: "prediction", edit: "e", symptom: "rut", fixes: ["a", "b", "c"] },
    { round: 1, type: "observation", source: "screen", edits: ["e"], passed: { a: false } },
    ...round(2, { c: true }, [], ["another"]),
    ...round(3, { a: true, b: true }, [], ["e"]),
  ]);
  expect(predictions[0].cameTrue).toEqual({ a: false, b: true });
  expect(predictions[0].symptomGone).toBe(true);
  expect(fixes).toEqual({ tested: 2, cameTrue: 1 });
});

test("a lesson stands until a later round contradicts it within its scope", () => {
  const lesson = (id, expects) => ({ round: 1, type: "lesson", id, scope: { tasks: ["a"], symptom: "rut", expects } });
  const first = [...round(1, { a: false }, ["a"]), lesson("cured", "gone"), lesson("stubborn", "present")];
  const withdrawn = (...later) => reviewLedger([...first, ...later]).lessons.map((one) => one.withdrawn);
  expect(withdrawn(...round(2, { b: false }, ["b"]))).toEqual([undefined, undefined]);
  expect(withdrawn(...round(2, { a: false }, ["a"]))).toEqual(["Round 2 showed rut in its scope.", undefined]);
  expect(withdrawn(...round(2, { a: true }))).toEqual([undefined, "Round 2 did not show rut in its scope."]);
  expect(withdrawn({ type: "withdrawal", lesson: "cured", text: "A fluke." })).toEqual(["A fluke.", undefined]);
});
