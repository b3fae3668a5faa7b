import { enter } from "../../../gates/benefit/pool.ts";
import { harnessOf } from "../../../kernel/harness/harness.ts";

/** Puts an edit that has passed the first three gates into a search's pool. Its id is module-round-place. */
export async function plant(search, id, edit) {
  const [module, round] = id.split("-");
  const proposal = { id, module, edit, author: "model", title: `Try ${id}`, rationale: "", tasksRead: [] };
  search.verdicts.push({ ...proposal, round: Number(round), diff: "", decision: "pending", gates: [], reasons: [] });
  await enter(search.pool, harnessOf(search.base), { ...proposal, reach: { reached: 8, trials: 8, step: 1 } });
}

/** Adds finished pairs on validation tasks: some that only the edit passed, that it alone failed, and that both passed. */
export function observe({ pool }, id, { wins = 0, losses = 0, ties = 0, cost = 1 }) {
  const tasks = pool.tasks.filter(({ isTraining }) => !isTraining);
  const outcomes = [
    ...Array(wins).fill([true, false]),
    ...Array(losses).fill([false, true]),
    ...Array(ties).fill([true, true]),
  ];
  for (const [own, other] of outcomes) {
    const results = [
      { passed: own, cost, acted: [id] },
      { passed: other, cost: 1, acted: [] },
    ];
    pool.pairs.push({ task: tasks[pool.pairs.length % tasks.length].name, arms: [[id], []], results });
  }
}
