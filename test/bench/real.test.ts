import { expect, test } from "vitest";
import { findingsOf } from "../../bench/real/findings.ts";
import { withSetting } from "../../evolve/search/setting.ts";
import { ensureWorkspace } from "../../evolve/workspace/workspace.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { scratchDir } from "../support/lab.ts";

test("the tokens said to be paid for and inherited agree with the budget's own count", async () => {
  const workspace = await ensureWorkspace(scratchDir(), { solver: { name: "sim" } });
  const harness = baselineHarness();
  const { parent, arms, spent } = await withSetting(workspace, {}, async ({ lab, splits: { train } }) => {
    const parent = await lab.trial(harness, train[0], "1");
    const arms = await lab.forkAt(parent, train[0], [harness, harness], "1", { effects: 3, step: 2 });
    return { parent, arms: arms ?? [], spent: lab.budget.spent.tokens };
  });
  const { trials, paid, forks } = findingsOf(workspace);
  expect({ trials, paid }).toEqual({ trials: 3, paid: spent });
  expect(forks.inherited).toBeGreaterThan(0);
  expect(forks.paid).toBe(spent - tokensOf(parent.usage));
  expect(forks.paid + forks.inherited).toBe(tokensOf(arms[0].usage) + tokensOf(arms[1].usage));
});
