import { z } from "zod";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { openBrief } from "./brief.ts";
import { openDraft } from "./draft.ts";
import type { Brief } from "./proposer.ts";

export interface Aim {
  /** The candidate's name. */
  name: string;
  aim: string;
}

const MAX_TURNS = 3;

/** For a model that gives no plan. */
const STOCK_AIMS: Aim[] = [
  { name: "balance", aim: "More passes at no more cost." },
  { name: "performance", aim: "More passes, even at some cost." },
  { name: "cost", aim: "Fewer tokens and steps, with no pass lost." },
];

/**
 * A different aim for each candidate, as HarnessX's planner ranks what to try before anything is written. It can open no
 * task beyond the brief, so its aims tell a candidate of none that the candidate has not read.
 */
export async function planAims(model: Model, brief: Brief): Promise<Aim[]> {
  const { wanted } = brief;
  const aims = z.array(z.string().trim().min(1).max(1500)).min(1).max(wanted);
  const plan = modelTool("plan", "Gives each engineer an aim.", z.object({ aims }), (args) => ({ answer: args.aims }));
  const read = openDraft(brief.harness, {}, () => undefined).tools.filter(({ tool }) => tool.name === "read");
  const planned = await converse(model, {
    system: renderPrompt("evolve/propose/prompts/planner.md", { wanted, maxTurns: MAX_TURNS }),
    prompt: openBrief(brief).text,
    tools: [...read, plan],
    maxTurns: MAX_TURNS,
  });
  return planned?.map((aim, index) => ({ name: `aim_${index + 1}`, aim })) ?? STOCK_AIMS.slice(0, wanted);
}
