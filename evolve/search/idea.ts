import { z } from "zod";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { MODULES, type ModuleName } from "../../modules/contract.ts";
import type { Config } from "../../workspace/config.ts";
import type { Setting } from "../../workspace/setting.ts";
import { contractText } from "../propose/brief.ts";
import { ideaHeading } from "../propose/proposer.ts";
import { advance, settle } from "./advance.ts";
import type { Search } from "./state.ts";

/** One round in which the proposer writes the user's idea, and then its verdict. An idea that has one costs nothing. */
export async function tryIdea(
  setting: Setting,
  before: Search,
  idea: string,
): Promise<{ search: Search; ending: "idea" | "budget" }> {
  const isWritten = before.verdicts.some(({ rationale }) => rationale.startsWith(ideaHeading(idea)));
  // The idea gets its round even if the search has used up its epochs or its own ideas.
  const epochs = Math.floor(before.seen / setting.splits.train.length) + 2;
  const { search, ending } =
    isWritten && !before.plan
      ? { search: before, ending: undefined }
      : await advance(withEvolve(setting, { epochs }), { ...before, idle: 0 });
  return { search: await settle(setting, search), ending: ending === "budget" ? ending : "idea" };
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
