import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "exit-status",
  purpose: "Ends each output with the exit code, or says that the command is still running.",
  order: 100,
  hooks: {
    afterTool({ text, exitCode, running }) {
      if (running) return `${text.trimEnd()}\n[still running: use keys to wait, type or send C-c]`.trimStart();
      if (exitCode === undefined) return undefined;
      return text === "" ? `[exit code ${exitCode}]` : `${text.trimEnd()}\n[exit code ${exitCode}]`;
    },
  },
});
