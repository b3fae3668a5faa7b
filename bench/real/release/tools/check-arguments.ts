import { mechanism, type Tool, type ToolCall } from "../contract.ts";

export default mechanism("tools", {
  id: "check-arguments",
  purpose: "Refuses a call to an unknown tool, or one with a missing or mistyped argument, and says why.",
  order: 100,
  hooks: {
    beforeTool({ name, args }, { tools }) {
      const tool = tools.find((offered) => offered.name === name);
      const reason = tool
        ? mistakeIn(args, tool)
        : `There is no tool named ${name}. The tools are: ${tools.map((offered) => offered.name).join(", ")}.`;
      return reason ? { type: "refuse", reason } : undefined;
    },
  },
});

function mistakeIn(args: ToolCall["args"], { name, parameters }: Tool): string | undefined {
  for (const [key, { type }] of Object.entries(parameters.properties)) {
    const value = args[key] ?? undefined;
    if (value === undefined && parameters.required?.includes(key)) return `${name} needs the argument "${key}".`;
    const isPlain = type === "string" || type === "number" || type === "boolean";
    if (value !== undefined && isPlain && typeof value !== type) return `"${key}" of ${name} must be a ${type}.`;
  }
  return undefined;
}
