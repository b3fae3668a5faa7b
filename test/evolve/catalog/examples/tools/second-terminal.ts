import { mechanism } from "../contract.ts";

export default mechanism("tools", {
  id: "second-terminal",
  purpose: "Offers a terminal beside the first, with a folder and variables of its own.",
  tools: {
    other_terminal: {
      description: "Runs a command in a second persistent terminal, as for a server.",
      parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
      async run({ command }, { terminal }) {
        const result = await terminal({ type: "command", command: String(command), waitSeconds: 5 }, "other");
        return { type: "output", ...result };
      },
    },
  },
});
