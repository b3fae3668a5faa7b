import { z } from "zod";
import { diffOf } from "../../kernel/harness/diff.ts";
import { type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import { SYMPTOMS } from "../../mining/detect/finding.ts";
import type { Aid } from "../propose/proposer.ts";
import type { Study } from "./study.ts";
import { experimentTools } from "./tools.ts";

const sentence = z.string().min(1).max(600);
const ids = z.array(z.string()).min(1).max(12);

/** Gives a candidate the experiments, the ledger and a view of its peers. */
export function studyAid(study: Study): Aid {
  return async (conversation, candidate) => {
    const own: Study["candidates"][number] = { ...candidate };
    study.candidates.push(own);
    const { purse } = study.setup;
    const experiments = purse.left() > 0 ? experimentTools(study, candidate) : [];
    return {
      ...conversation,
      prompt: `${conversation.prompt}\n\nThere are ${purse.left()} experiment units left.`,
      tools: [...conversation.tools, ...experiments, ...peerTools(study, own), ...lessonTools(study)],
    };
  };
}

function peerTools(study: Study, own: Study["candidates"][number]): ModelTool<never>[] {
  return [
    modelTool(
      "share_diagnosis",
      "Tells the other candidates and the ledger which cause you are working on. Free.",
      z.object({ symptom: z.enum(SYMPTOMS), text: sentence }),
      ({ symptom, text }) => {
        own.diagnosis = `${symptom}: ${text}`;
        return `Kept as ${study.note({ type: "diagnosis", symptom, basis: "predicted", text, tasks: [] })}.`;
      },
    ),
    modelTool(
      "peers",
      "Shows the other candidates' diagnoses and drafts, and this round's experiments. Free.",
      z.object({}),
      () => {
        const peers = study.candidates
          .filter((peer) => peer !== own)
          .map(
            ({ name, diagnosis, edit }) =>
              `# ${name}\n${diagnosis ?? "No diagnosis yet."}\n${diffOf(study.setup.parent, edit())}`,
          );
        const seen = study.entries.flatMap((entry) =>
          entry.type === "observation" ? `${entry.id}: ${entry.text}` : [],
        );
        return [...peers, "# Observations", ...seen].join("\n");
      },
    ),
  ];
}

function lessonTools(study: Study): ModelTool<never>[] {
  const isKnown = (type: string) => (id: string) =>
    study.ledger.some((entry) => entry.id === id && entry.type === type);
  return [
    modelTool(
      "lesson",
      "Keeps a lesson for later rounds. It is withdrawn if a later batch contradicts what it expects in its tasks.",
      z.object({
        text: sentence,
        evidence: ids.describe("Observation ids."),
        tasks: ids.describe("Its scope: the ids of the tasks that it was seen to hold for."),
        symptom: z.enum(SYMPTOMS),
        expects: z.enum(["gone", "present"]).describe("What later batches will show of the symptom if it is right."),
      }),
      ({ text, evidence, ...scope }) => {
        if (!evidence.every(isKnown("observation"))) return "Its evidence must be the ids of observations.";
        if (!scope.tasks.every((id) => study.casebook.task(id))) return "Its tasks must be of this round.";
        return `Kept as ${study.note({ type: "lesson", text, evidence, scope })}.`;
      },
    ),
    modelTool(
      "withdraw",
      "Withdraws a lesson that an observation contradicts.",
      z.object({ lesson: z.string(), observation: z.string(), why: sentence }),
      ({ lesson, observation, why }) => {
        if (!isKnown("lesson")(lesson) || !isKnown("observation")(observation))
          return "Give a lesson's id and an observation's.";
        study.note({ type: "withdrawal", lesson, text: `${why} (${observation})` });
        return "Withdrawn.";
      },
    ),
  ];
}
