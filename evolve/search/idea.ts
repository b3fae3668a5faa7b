import { z } from "zod";
import type { Verdict } from "../../gates/verdict.ts";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Config } from "../../workspace/config.ts";
import type { Setting } from "../../workspace/setting.ts";
import { contractText } from "../propose/brief.ts";
import { ideaHeading } from "../propose/proposer.ts";
import { type Played, play } from "./advance.ts";
import { DEFAULT_ALLOWANCE, nextPlan, planFor } from "./schedule.ts";
import type { Search } from "./state.ts";

/** Has the proposer write the user's idea, and spends on that edit alone. An idea that has a verdict costs nothing. */
export async function tryIdea(setting: Setting, opened: Search, idea: string): Promise<Played> {
  const editIn = ({ verdicts }: Search): Verdict | undefined =>
    verdicts.find(({ rationale }) => rationale.startsWith(ideaHeading(idea)));
  let played = opened.plan ? await play(setting, opened, opened.plan) : { search: opened, isCutShort: false };
  const before = played.search.turns.length;
  while (!played.isCutShort && !editIn(played.search) && played.search.turns.length === before) {
    // The idea gets its turn even if the search has used up its epochs, or every trace so far.
    const { search } = played;
    const most = 2 * search.pool.pairs.length + DEFAULT_ALLOWANCE;
    const plan = nextPlan(setting, { ...search, mined: 0 }, { most, hasIdeas: true });
    if (plan.isLast || !plan.needsTraces) return { search, isCutShort: true };
    played = await play(setting, search, plan.edits > 0 ? { ...plan, edits: 1, pairs: 0 } : plan);
  }
  const written = editIn(played.search);
  if (played.isCutShort || played.search.settled) return played;
  return play(setting, played.search, planFor({ id: written?.id ?? "", rollouts: DEFAULT_ALLOWANCE, keep: false }));
}

/** The module in which the proposer's model would write the idea. */
export async function moduleFor({ workspace, lab }: Setting, idea: string): Promise<ModuleName> {
  const { proposer_command, catalog } = workspace.config.evolve;
  const model = proposer_command || catalog === true ? undefined : await lab.model("proposer");
  const choose = modelTool("choose", "Names the module.", z.object({ module: z.enum(MODULES) }), ({ module }) => ({
    answer: module,
  }));
  const system = renderPrompt("evolve/propose/prompts/place.md", { contract: contractText() });
  const module = model && (await converse(model, { system, prompt: idea, tools: [choose], maxTurns: 3 }));
  if (module) return module;
  throw new InputError(`No proposing model chose a module for the idea. Name one: ${MODULES.join(", ")}.`);
}

export function withEvolve(setting: Setting, changes: Partial<Config["evolve"]>): Setting {
  const { workspace } = setting;
  const config = { ...workspace.config, evolve: { ...workspace.config.evolve, ...changes } };
  return { ...setting, workspace: { ...workspace, config } };
}
