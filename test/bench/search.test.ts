import { expect, it, vi } from "vitest";
import { PEERS, runPeer } from "../../bench/search/peers.ts";
import { Search } from "../../bench/search/search.ts";
import { worldSchema } from "../../bench/search/worlds.ts";
import { run } from "../../bench/search.ts";
import { mean } from "../../kernel/support/collections.ts";

it("beats the best peer in a world given on the command line, within the same budget", async () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await run(["--json", "--seeds", "30", "--world", '{"tasks":40,"budget":800,"size":0.04,"good":0.2}']);
  const [world] = JSON.parse(log.mock.calls[0][0]).worlds;
  log.mockRestore();
  expect(world.ratio).toBeGreaterThan(1.3);
  expect(world.worseShare).toBeLessThan(0.1);
  expect(world.spent).toBeLessThan(1.02);
});

it("names a field that no world has", async () => {
  await expect(run(["--world", '{"goood":0.2}'])).rejects.toThrow(/--world.*goood/);
});

it("shows every rule the same edits, so that accepting all of them loses about 10 points", () => {
  const searches = Array.from({ length: 40 }, (_, seed) => new Search(worldSchema.parse({}), seed));
  for (const search of searches) runPeer(PEERS.ModularRSI, search);
  expect(mean(searches.map(({ gain }) => gain))).toBeCloseTo(-0.1, 1);

  const [busy, idle] = [1, 1].map((seed) => new Search(worldSchema.parse({}), seed));
  busy.roll(0);
  expect(busy.propose()).toEqual(idle.propose());
});
