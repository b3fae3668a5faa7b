import { z } from "zod";
import { converse, modelTool } from "../../kernel/model/converse.ts";
import type { Model } from "../../kernel/model/model.ts";
import { percent } from "../../kernel/support/format.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { type PlanName, PRICES } from "../../measure/prices.ts";
import { openBrief } from "./brief.ts";
import { openDraft } from "./draft.ts";
import type { Brief } from "./proposer.ts";

export interface Aim {
  /** The candidate's name. */
  name: string;
  plan: PlanName;
  /** What its plan is after. */
  goal: string;
  aim?: string;
}

const MAX_TURNS = 3;

const GOALS: Record<PlanName, string> = {
  balance: "more passes at little more cost",
  performance: "more passes, even at some cost",
  cost: "fewer tokens and steps, with no pass lost",
};

/**
 * A different aim for each candidate, as HarnessX's planner ranks what to try before anything is written. It can open no
 * task beyond the brief, so its aims tell a candidate of none that the candidate has not read.
 */
export async function planAims(model: Model, brief: Brief): Promise<Aim[]> {
  const { wanted } = brief;
  const places = placesFor(brief);
  if (wanted === 1 && !brief.elsewhere?.length && !brief.agenda) return places;
  const aims = z.array(z.string().trim().min(1).max(1500)).max(wanted);
  const plan = modelTool("plan", "Gives each engineer an aim.", z.object({ aims }), (args) => ({ answer: args.aims }));
  const earlier = brief.tried.map(({ edit }) => edit);
  const read = openDraft(brief.harness, {}, () => undefined, earlier).tools.filter(({ tool }) => tool.name === "read");
  const planned = await converse(model, {
    system: renderPrompt("evolve/propose/prompts/planner.md", { wanted, places, maxTurns: MAX_TURNS }),
    prompt: openBrief(brief).text,
    tools: [...read, plan],
    maxTurns: MAX_TURNS,
  });
  return planned ? places.slice(0, planned.length).map((place, index) => ({ ...place, aim: planned[index] })) : places;
}

/** The candidates work for the three plans in turn, so that each has its turn even in rounds of one edit. */
function placesFor({ wanted, round, idea }: Brief): Aim[] {
  const plans = Object.keys(GOALS) as PlanName[];
  return Array.from({ length: wanted }, (_, index) => {
    const plan = plans[(index + (wanted < plans.length && !idea ? round - 1 : 0)) % plans.length] as PlanName;
    const goal = `${GOALS[plan]}. Twice the cost must raise the passes by ${percent(PRICES[plan])} of what they are`;
    return { name: index < plans.length ? plan : `${plan}_2`, plan, goal };
  });
}
