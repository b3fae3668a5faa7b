import { mechanism } from "../contract.ts";

export default mechanism("context", {
  id: "own-skills",
  purpose: "Lists the module's skills by their first lines, and offers a tool that reads one.",
  tools: {
    read_skill: {
      description: "Shows a skill.",
      parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
      run: ({ path }, { files }) => files[String(path)] ?? "There is no such skill.",
    },
  },
  hooks: {
    taskStart({ system, user }, { files }) {
      const skills = Object.entries(files).map(([path, text]) => `- ${path}: ${text.split("\n")[0]}`);
      return { system: [system, "Your skills:", ...skills].join("\n"), user };
    },
  },
});
