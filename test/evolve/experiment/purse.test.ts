import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openPurse } from "../../../evolve/experiment/purse.ts";
import { sum } from "../../../kernel/support/collections.ts";

const dir = mkdtempSync(join(tmpdir(), "purse-"));
afterAll(() => rmSync(dir, { recursive: true }));
let files = 0;
const newPath = () => join(dir, `${files++}.jsonl`);

const charge = fc.nat(14).map((n) => ({ key: `experiment ${n}`, units: 1 + (n % 3) }));
const walk = fc.array(fc.array(charge, { maxLength: 3 }), { maxLength: 10 });

test("no run of kills and differing resumes is granted more than the purse holds", () => {
  const property = fc.property(fc.array(walk, { maxLength: 4 }), fc.nat(12), (walks, size) => {
    const path = newPath();
    const granted = new Map();
    for (const requests of walks) {
      const purse = openPurse(path, "round", size);
      for (const { key, units } of requests.filter((charges) => purse.pay(charges)).flat()) granted.set(key, units);
      appendFileSync(path, '{"format":1,"rou');
    }
    expect(sum([...granted.values()])).toBeLessThanOrEqual(size);
  });
  fc.assert(property, { seed: 1 });
});

test("a resume that asks the same sees the same, wherever the kill fell", () => {
  const seen = (path, requests) => {
    const purse = openPurse(path, "round", 8);
    return requests.map((charges) => [purse.pay(charges), purse.left()]);
  };
  const property = fc.property(walk, fc.nat(10), (requests, killedAt) => {
    const path = newPath();
    seen(path, requests.slice(0, killedAt));
    expect(seen(path, requests)).toEqual(seen(newPath(), requests));
  });
  fc.assert(property, { seed: 1 });
});

test("each round has a purse of its own", () => {
  const path = newPath();
  expect(openPurse(path, "first", 2).pay([{ key: "a", units: 2 }])).toBe(true);
  expect(openPurse(path, "first", 2).pay([{ key: "b", units: 1 }])).toBe(false);
  expect(openPurse(path, "second", 2).pay([{ key: "b", units: 2 }])).toBe(true);
});
