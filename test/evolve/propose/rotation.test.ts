import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inRotation } from "../../../evolve/propose/rotation.ts";

async function ticks(count) {
  for (let tick = 0; tick < count; tick++) await setImmediate();
}

async function orderWith(delays) {
  const order = [];
  await inRotation(
    delays.map((waits, job) => async (wait) => {
      for (const delay of waits) {
        await wait(ticks(delay));
        await ticks(delay);
        order.push(job);
      }
    }),
  );
  return order;
}

test("the order of turns does not depend on how long the work takes", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.array(fc.nat(6), { maxLength: 5 }), { maxLength: 4 }),
    async (delays) => {
      expect(await orderWith(delays)).toEqual(await orderWith(delays.map((waits) => waits.map(() => 0))));
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("work overlaps, and one job's failure lets the others finish", async () => {
  let release = () => {};
  let finished = false;
  const waiting = new Promise((resolve) => {
    release = resolve;
  });
  const jobs = [
    async (wait) => {
      await wait(waiting);
      finished = true;
    },
    (wait) => wait(Promise.reject(new Error("outage")).finally(release)),
  ];
  await expect(inRotation(jobs)).rejects.toThrow("outage");
  expect(finished).toBe(true);
});
