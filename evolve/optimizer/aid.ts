import { z } from "zod";
import { modelTool } from "../../kernel/model/converse.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import type { Aid } from "../propose/proposer.ts";
import { type Optimizer, partOf } from "./folder.ts";
import { withMechanisms } from "./hooks.ts";

/** How an optimizer fared in one round. */
export interface Conduct {
  /** The tools that each candidate called, in order. */
  calls: { candidate: string; tools: string[] }[];
  crashes: string[];
}

/** Gives a candidate the optimizer's prompt, notes, skills, tools and hooks. It must be the last aid, to see every tool. */
export function optimizerAid(optimizer: Optimizer, conduct: Conduct): Aid {
  const { files } = optimizer;
  const code = partOf(optimizer, ".ts");
  const skills = Object.keys(files).flatMap((path) => {
    const name = /^skills\/(.*)\.md$/.exec(path)?.[1];
    return name ? { name, summary: files[path]?.split("\n")[0] } : [];
  });
  const skillTool = modelTool("skill", "Reads one of your skills.", z.object({ name: z.string() }), ({ name }) => {
    return files[`skills/${name}.md`] ?? "There is no such skill.";
  });
  const values = { prompt: files["prompt.md"]?.trim(), notes: files["notes.md"]?.trim(), skills };
  const guidance = renderPrompt("evolve/optimizer/prompts/guidance.md", values);

  return async (conversation, { name }) => {
    const plain = [...conversation.tools, ...(skills.length > 0 ? [skillTool] : [])];
    const hasCode = Object.keys(code.files).length > 0;
    const tools = hasCode ? await withMechanisms(code, plain, (reason) => conduct.crashes.push(reason)) : plain;
    const called: string[] = [];
    conduct.calls.push({ candidate: name, tools: called });
    return {
      ...conversation,
      system: `${conversation.system}\n\n${guidance}`,
      tools: tools.map(({ tool, use }) => ({
        tool,
        use(json) {
          called.push(tool.name);
          return use(json);
        },
      })),
    };
  };
}
