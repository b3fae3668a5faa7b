import { type Journal, modelAtStart, type Start } from "../driver/journal.ts";
import { Player } from "../driver/player.ts";
import type { Harness } from "../harness/harness.ts";
import type { ModelInfo } from "../model/model.ts";
import { appendLines, flush, jsonLines, writeText } from "../support/files.ts";
import { seedOf } from "../support/hash.ts";
import type { Stage } from "../task/task.ts";
import type { Job } from "./job.ts";
import { perform, type World } from "./world.ts";

/** A journal with nothing in it yet. */
export function blankJournal(name: string, { task, maxSteps }: Job, stage: Stage, model: ModelInfo): Journal {
  const start: Start = {
    type: "start",
    format: 1,
    seed: seedOf(name),
    startedAt: Date.now(),
    maxSteps,
    task: { instruction: stage.instruction, timeoutSeconds: stage.agent.timeoutSeconds, skillsDir: task.skillsDir },
    ...modelAtStart(model),
  };
  return { start, effects: [] };
}

/** A player that has caught up with a journal. */
export async function playerAt(harness: Harness, { start, effects }: Journal): Promise<Player> {
  const player = await Player.start(harness, start);
  player.replay(effects);
  return player;
}

/** Plays live to the end. Each effect is written before the next begins, so a kill loses only the one in flight. */
export async function playLive(player: Player, world: World, name: string, journalPath: string): Promise<void> {
  const soFar = jsonLines(player.entries);
  writeText(journalPath, soFar, { flush: player.run.step > 1 });
  await world.mirror?.(journalPath, "replace", soFar);
  let effects = player.entries.filter(({ type }) => type === "effect").length;
  while (player.pending) {
    const { request, by } = player.pending;
    const done = await perform(request, player.run, world, seedOf(name, effects++));
    const written = player.entries.length;
    player.answer({ type: "effect", step: player.run.step, by, request, ...done });
    const added = jsonLines(player.entries.slice(written));
    appendLines(journalPath, added);
    await world.mirror?.(journalPath, "append", added);
  }
  // The trial's result will say that its journal is whole.
  flush(journalPath);
}
