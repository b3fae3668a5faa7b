import { describe, expect, it } from "vitest";
import { seededRandom, shuffled } from "../../../kernel/support/random.ts";
import { shareOf, toy, typicalRate } from "./toy.ts";

describe("a tempting swap on deterministic tasks, as in HarnessX", () => {
  /** 40% of tasks need retries, which the swap breaks. The other 60% need the swap's faster budget. */
  async function search(seed, guard, others: string[] = []) {
    const needs = shuffled([...Array(20).fill("retry"), ...Array(30).fill("budget")], seededRandom(seed));
    const rate = (task, edits) => {
      const swapped = edits.includes("swap");
      return Number({ retry: edits.includes("retry") && !swapped, budget: swapped }[needs[task]]);
    };
    const { round, kept } = toy({ tasks: 50, rate }, seed);
    await round(["retry"], { last: false, guard });
    expect(kept()).toEqual(["retry"]);
    const decisions = await round(["swap", ...others], { allowance: 400, guard });
    const lost = needs.filter((need, task) => need === "retry" && rate(task, kept()) === 0).length;
    return { swap: decisions.find(({ id }) => id === "swap"), lost, needs };
  }
  const seeds = Array.from({ length: 25 }, (_, seed) => seed);

  it.each([[[]], [["a", "b", "c"]]])(
    "is refused on every seed, though it fixes more than it breaks (pooled with %j)",
    async (others) => {
      for (const seed of seeds) {
        const { swap, lost } = await search(seed, true, others);
        expect(swap.verdict).not.toBe("accepted");
        expect(lost).toBe(0);
      }
    },
  );

  it("loses those tasks with the guard off, where the guard's veto names one of them", async () => {
    let tempted = 0;
    for (const seed of seeds) {
      const unguarded = await search(seed, false);
      if (unguarded.swap.verdict !== "accepted") continue;
      tempted++;
      expect(unguarded.lost).toBe(20);
      const { swap, needs } = await search(seed, true);
      expect(swap.reason).toBe("breaks");
      expect(swap.evidence.flipped.broken.map((name) => needs[Number(name.slice(1))])).toContain("retry");
    }
    expect(tempted).toBeGreaterThanOrEqual(25);
  });
});

it("does not veto a good edit for noise", async () => {
  const rate = (task, edits) => typicalRate(task) + (edits.length > 0 ? 0.4 * (1 - typicalRate(task)) : 0);
  const vetoed = await shareOf(100, async (seed) => (await toy({ rate }, seed).round(["edit"]))[0].reason === "breaks");
  expect(vetoed).toBeLessThanOrEqual(0.02);
});

it("slows the small losses that add up on the tasks that the anchor passed", async () => {
  const edits = ["0", "1", "2", "3", "4", "5"];
  /** Each edit fixes six tasks of its own, and takes 12% from the 24 that passed at the start. */
  const rate = (task, on) => (task % 10 < 4 ? 0.88 ** on.length : Number(on.includes(`${(task % 10) - 4}`)));
  async function left(guard, seed) {
    const { round, kept } = toy({ tasks: 60, rate }, seed);
    for (const edit of edits) await round([edit], { allowance: 300, guard });
    return rate(0, kept()) / 10;
  }
  let [guarded, unguarded] = [0, 0];
  for (let seed = 0; seed < 10; seed++)
    [guarded, unguarded] = [guarded + (await left(true, seed)), unguarded + (await left(false, seed))];
  expect(unguarded).toBeLessThan(0.62);
  expect(guarded).toBeGreaterThan(unguarded + 0.15);
});
