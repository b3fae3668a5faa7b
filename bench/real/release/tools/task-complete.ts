import { mechanism, type Tool } from "../contract.ts";

const tool: Tool = {
  name: "task_complete",
  description: "Says that the task is done.",
  parameters: { type: "object", properties: { summary: { type: "string" } } },
};

export default mechanism("tools", {
  id: "task-complete",
  purpose: "Lets the model claim that the task is done.",
  order: 10,
  hooks: {
    toolList: (toolset) => ({ ...toolset, tools: [...toolset.tools, tool] }),
    run: ({ name, args }) => (name === tool.name ? { type: "claim", summary: String(args.summary ?? "") } : undefined),
  },
});
