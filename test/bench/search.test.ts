import { expect, it, vi } from "vitest";
import { PEERS, runPeer } from "../../bench/search/peers.ts";
import { range, Simulation } from "../../bench/search/simulation.ts";
import { WORLDS, worldSchema } from "../../bench/search/worlds.ts";
import { run } from "../../bench/search.ts";
import { mean } from "../../kernel/support/collections.ts";

async function json(...args) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await run(["--json", ...args]);
  const printed = JSON.parse(log.mock.calls[0][0]);
  log.mockRestore();
  return printed;
}

it("beats the best peer in a world given on the command line", async () => {
  const { worlds, geometricMean } = await json("--seeds", "30", "--world", '{"tasks":40,"size":0.07}');
  const [{ name, gain, bestPeer, sketch, worseShare }] = worlds;
  expect(name).toBe("custom");
  expect(gain).toBeGreaterThan(bestPeer);
  expect(sketch).toBeGreaterThan(1);
  expect(worseShare).toBeLessThan(0.2);
  expect(geometricMean).toBeCloseTo(gain / bestPeer);
});

it("switches a part of the rule off", async () => {
  const { cases } = await json("--cases", "--seeds", "2", "--without", "cost");
  expect(cases).toContainEqual({
    name: "costs a twentieth, at no loss",
    rightShare: expect.toSatisfy((share) => share < 1),
  });
});

it("names a field that no world has, and the parts that there are", async () => {
  await expect(run(["--json", "--world", '{"goood":0.2}'])).rejects.toThrow(/--world.*goood/);
  await expect(run(["--without", "luck"])).rejects.toThrow(/swap-guard/);
});

it("gives a weak solver about 12 points for accepting all 24 edits that the budget buys", () => {
  const gains = range(200).map((seed) => {
    const simulation = new Simulation(worldSchema.parse(WORLDS["weak-solver"]), seed);
    const kept = runPeer(PEERS.ModularRSI, simulation, 20);
    expect(kept).toHaveLength(24);
    return simulation.gainOf(kept);
  });
  expect(Math.abs(mean(gains) - 12.2)).toBeLessThan(1.2);
});

it("shows every rule the same edits, whatever it has rolled out", () => {
  const [busy, idle] = [1, 1].map((seed) => new Simulation(worldSchema.parse({}), seed));
  busy.roll(0, []);
  expect(busy.propose(true)).toEqual(idle.propose(true));
});
