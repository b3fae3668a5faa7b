import { z } from "zod";
import type { Reply, Tool } from "../../modules/contract.ts";
import { parsed } from "../support/json.ts";
import { renderPrompt } from "../support/prompt.ts";

const writtenCall = z.object({ name: z.string(), arguments: z.unknown().optional() });

/** A system prompt that offers tools to a model whose server has no native calls. */
export function offerInText(system: string, tools: readonly Tool[]): string {
  const described = tools.map((tool) => ({ ...tool, schema: JSON.stringify(tool.parameters) }));
  return renderPrompt("kernel/model/prompts/text-tools.md", { system, tools: described });
}

/** The calls in `<tool_call>` tags. One that is not valid JSON keeps its text, so that its tool can say what is wrong. */
export function callsInText(text: string): Reply["calls"] {
  return [...text.matchAll(/<tool_call>(.*?)(?:<\/tool_call>|$)/gs)].map(([, json = ""], index) => {
    const id = `text_${index}`;
    const call = writtenCall.safeParse(parsed(json)).data;
    if (call) return { id, name: call.name, json: JSON.stringify(call.arguments ?? {}) };
    return { id, name: /"name"\s*:\s*"([^"]*)"/.exec(json)?.[1] ?? "(none given)", json };
  });
}
