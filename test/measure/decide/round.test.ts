import { describe, expect, it } from "vitest";
import { ledgerSchema } from "../../../measure/decide/ledger.ts";
import { FORK_CAP } from "../../../measure/decide/policy.ts";
import { shareOf, toy, typicalRate } from "./toy.ts";

/** `edit` rescues this share of failures. */
const rescuing = (edit, share) => (task, edits) =>
  typicalRate(task) + (edits.includes(edit) ? share * (1 - typicalRate(task)) : 0);

const acceptedShare = (world, allowance = 100) =>
  shareOf(60, async (seed) => {
    const { round, kept } = toy({ tasks: 24, familySize: 2, ...world }, seed);
    await round(["edit"], { allowance });
    return kept().includes("edit");
  });

describe("one edit, 24 tasks and 100 rollouts", () => {
  it("accepts a gain of 20 points", async () => {
    expect(await acceptedShare({ rate: rescuing("edit", 0.37) })).toBeGreaterThan(0.85);
  });

  it("seldom accepts an edit that does nothing, on typical tasks or on coin tosses", async () => {
    expect(await acceptedShare({ rate: typicalRate })).toBeLessThan(0.15);
    expect(await acceptedShare({ rate: () => 0.5 })).toBeLessThan(0.15);
  });

  it("rejects a large loss, and stops paying once that is clear", async () => {
    const { round, ledger } = toy({ rate: (task, edits) => (edits.length > 0 ? 0 : typicalRate(task)) });
    const [decision] = await round(["edit"], { allowance: 1000 });
    expect(decision).toMatchObject({ verdict: "rejected", reason: "hurts" });
    expect(ledger.spent).toBeLessThan(120);
  });

  it("calls too little evidence undecided, not rejected", async () => {
    const [decision] = await toy({ rate: typicalRate }).round(["edit"], { allowance: 20 });
    expect(decision).toMatchObject({ verdict: "undecided", reason: "unproven" });
  });
});

describe("cost", () => {
  const costing = (factor) => (edits) => (edits.includes("edit") ? factor : 1);

  it("counts a saving at no loss as a gain", async () => {
    expect(await acceptedShare({ rate: typicalRate, cost: costing(0.7) }, 300)).toBeGreaterThan(0.65);
  });

  it("does not let a saving pay for lost passes", async () => {
    const rate = (task, edits) => typicalRate(task) * (edits.length > 0 ? 0.6 : 1);
    expect(await acceptedShare({ rate, cost: costing(0.2) }, 300)).toBeLessThan(0.1);
  });

  it("makes an edit that triples the cost earn it", async () => {
    expect(await acceptedShare({ rate: rescuing("edit", 0.05), cost: costing(3) }, 300)).toBeLessThan(0.15);
    expect(await acceptedShare({ rate: rescuing("edit", 0.6), cost: costing(3) }, 300)).toBeGreaterThan(0.85);
  });
});

describe("forks", () => {
  const reaches = { edit: (task) => task % 6 === 0 };

  it("spends nothing on an edit that reaches no trial, and keeps it only if it shrinks the code", async () => {
    const { round, pairs } = toy({ rate: typicalRate, reaches: { idle: () => false, shorter: () => false } });
    expect(await round(["idle"])).toMatchObject([{ verdict: "undecided", reason: "unreached" }]);
    expect(await round(["shorter"], { shrinks: true })).toMatchObject([{ verdict: "accepted", reason: "simpler" }]);
    expect(pairs).toEqual([]);
  });

  it("estimates the reached share times the difference", async () => {
    const { round } = toy({ rate: (task, edits) => Number(reaches.edit(task) && edits.length > 0), reaches });
    const [decision] = await round(["edit"]);
    expect(decision).toMatchObject({
      verdict: "accepted",
      evidence: { method: "forks", reach: { reached: 5, trials: 30 } },
    });
    expect(decision.evidence.passRate.mean).toBeCloseTo(5 / 30);
    expect(decision.evidence.flipped).toEqual({ fixed: ["t0", "t6", "t12", "t18", "t24"], broken: [] });
  });

  it("chooses the same forks whatever the recorded outcomes were", async () => {
    const firstForks = async (rate) => {
      const { round, pairs } = toy({ rate, reaches: { edit: (task) => task < 10 } });
      await round(["edit"]);
      return pairs.slice(0, 6).map(({ task, fork }) => ({ task, fork }));
    };
    const forks = await firstForks((task) => task % 2);
    expect(forks.every(({ fork }) => fork)).toBe(true);
    expect(await firstForks((task) => 1 - (task % 2))).toEqual(forks);
  });

  it("caps the forks of one trial", async () => {
    const { round, pairs } = toy({ rate: () => 0.5, reaches: { edit: (task) => task === 3 } });
    await round(["edit"], { allowance: 2000 });
    expect(pairs.filter(({ fork }) => fork).length).toBe(FORK_CAP.edit);
  });
});

describe("the pool", () => {
  it("finds the one good edit among eight for less than testing each would cost", async () => {
    const ids = ["a", "b", "c", "good", "d", "e", "f", "g"];
    const right = await shareOf(20, async (seed) => {
      const { round, kept } = toy({ rate: rescuing("good", 0.4) }, seed);
      await round(ids, { allowance: 240 });
      return kept().includes("good") && kept().length <= 2;
    });
    expect(right).toBeGreaterThanOrEqual(0.8);
  });

  it("never puts rivals in one arm, and keeps one of them", async () => {
    const rate = (task, edits) => (edits.includes("a") || edits.includes("b") ? 0.97 : typicalRate(task));
    const { round, pairs, kept } = toy({ rate, rivals: ["a", "b"] });
    const decisions = await round(["a", "b", "c"]);
    expect(pairs.flatMap(({ arms }) => arms).filter((arm) => arm.includes("a") && arm.includes("b"))).toEqual([]);
    expect(kept().filter((id) => id !== "c")).toHaveLength(1);
    expect(decisions.map(({ reason }) => reason)).toContain("superseded");
  });

  it("prunes an accepted edit that a later one turns from a help into a hindrance", async () => {
    const rate = (task, edits) => {
      if (edits.includes("later")) return edits.includes("edit") ? 0.8 : 0.98;
      return rescuing("edit", 0.3)(task, edits);
    };
    const pruned = await shareOf(10, async (seed) => {
      const { round, kept } = toy({ rate }, seed);
      await round(["edit"], { allowance: 600 });
      expect(kept()).toEqual(["edit"]);
      const decisions = [
        ...(await round(["later"], { last: false, guard: false })),
        ...(await round([], { allowance: 400 })),
      ];
      return decisions.some(({ id, verdict }) => id === "edit" && verdict === "pruned") && kept().join() === "later";
    });
    expect(pruned).toBeGreaterThanOrEqual(0.5);
  });

  it("takes nothing from unscored pairs, and gives up if all are", async () => {
    const { round, ledger } = toy({ rate: rescuing("edit", 1), unscored: () => true });
    const [decision] = await round(["edit"], { allowance: 5000 });
    expect(decision).toMatchObject({ verdict: "undecided", evidence: { pairs: 0, unscoredPairs: 18 } });
    expect(ledger.spent).toBeLessThan(100);
  });

  it("keeps a ledger that survives JSON", async () => {
    const { round, ledger } = toy({ rate: rescuing("a", 0.4), reaches: { b: (task) => task < 5 } });
    await round(["a", "b", "c"], { last: false });
    expect(ledgerSchema.parse(JSON.parse(JSON.stringify(ledger)))).toEqual(ledger);
  });
});
