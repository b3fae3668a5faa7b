import { readTrials } from "../../kernel/trial/read.ts";
import { minedTasks } from "../../mining/store/mined.ts";
import type { Workspace } from "./workspace.ts";

/** The names of tasks that were mined or gated on, and so can no longer be sealed. A plain run numbers its attempts. */
export function seenTasks({ stateDir, trialsDir, config }: Workspace): Set<string> {
  const used = readTrials(trialsDir, config.reward).filter(({ attempt, model }) => model && !/^\d+$/.test(attempt));
  return new Set([...minedTasks(stateDir), ...used.map(({ task }) => task)]);
}
