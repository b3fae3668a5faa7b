import { mechanism, type Tool } from "../contract.ts";
import { parseArguments } from "./shared/arguments.ts";

const GUIDE = `To call a tool, end your reply with one fenced block named after it. To run a command:

\`\`\`bash
ls
\`\`\`

To finish:

\`\`\`task_complete
\`\`\`

A block holds the tool's first argument as plain text, or all its arguments as one JSON object.
These are the names of blocks, not shell commands:`;

const EXAMPLE = "Your reply held no fenced block. Put the command in one, like this:\n```bash\nls\n```";

export default mechanism("tools", {
  id: "text-calls",
  purpose: "Teaches and reads calls written as fenced blocks, for models without native tool calls.",
  order: 100,
  hooks: {
    toolList({ tools, guide }, { model }) {
      if (model.protocol !== "text") return undefined;
      return { tools, guide: [guide, GUIDE, ...tools.map(describe)].join("\n").trim() };
    },
    parse({ reply, calls, problems }, context) {
      if (context.model.protocol !== "text") return undefined;
      for (const { name, body, closed } of fencedBlocks(reply.text)) {
        const tool = context.tools.find((offered) => offered.name === name);
        if (!tool) problems.push(`A block is named "${name}", which is no tool.`);
        else if (!closed) problems.push(`The ${name} block has no closing fence.`);
        else if (body.startsWith('{"') && !parseArguments(body)) problems.push(`The ${name} block is not valid JSON.`);
        else calls.push({ id: `call-${context.step}-${calls.length}`, name, args: argumentsOf(tool, body) });
      }
      if (calls.length === 0 && problems.length === 0) problems.push(EXAMPLE);
      return { calls, problems };
    },
  },
});

function describe({ name, parameters, description }: Tool): string {
  return `- ${name}(${Object.keys(parameters.properties).join(", ")}): ${description}`;
}

interface Block {
  name: string;
  body: string;
  closed: boolean;
}

/** As in Markdown, a block ends at a fence at least as long as the one that opened it. */
function fencedBlocks(text: string): Block[] {
  const blocks = text.matchAll(/^ *(`{3,})([\w-]*) *\n([\s\S]*?)(?:^ *(\1`*) *$|(?![\s\S]))/gm);
  return [...blocks].map(([, , name = "", body = "", end]) => ({ name, body: body.trimEnd(), closed: Boolean(end) }));
}

function argumentsOf(tool: Tool, body: string): Record<string, unknown> {
  const [first] = Object.keys(tool.parameters.properties);
  return parseArguments(body) ?? (first ? { [first]: body } : {});
}
