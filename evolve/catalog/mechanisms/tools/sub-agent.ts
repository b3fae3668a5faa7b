import { type Context, type Message, mechanism, type Tool } from "../contract.ts";

const ROLE =
  "You do one job for another agent, in its Linux sandbox. When it is done, reply with no tool call. " +
  "That reply is all that the agent will see, so give it exact paths, names and values.";

const SHELL: Tool = {
  name: "shell",
  description: "Runs a command in a fresh shell.",
  parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

export default mechanism("tools", {
  id: "sub-agent",
  purpose: "Offers a tool that hands a job to an agent with its own history, of which only the report comes back.",
  params: { steps: { value: 15, min: 3, max: 50 } },
  tools: {
    delegate: {
      description:
        "Hands a job that takes much reading to another agent, and returns its report. It knows only what you write here.",
      parameters: { type: "object", properties: { job: { type: "string" } }, required: ["job"] },
      async run({ job }, { ask, inspect, params }) {
        const messages: Message[] = [
          { role: "system", text: ROLE },
          { role: "user", text: String(job) },
        ];
        for (let left = params.steps; left > 0; left--) {
          if (left <= 1) messages.push({ role: "user", text: "Report now what you have found." });
          const reply = await ask({ messages, tools: [SHELL] });
          if (!reply) break;
          if (reply.calls.length === 0) return reply.text;
          messages.push(reply);
          for (const { id, name, json } of reply.calls) {
            messages.push({ role: "tool", callId: id, name, text: await resultOf(json, inspect) });
          }
        }
        return "The other agent ran out of steps or context before it could report. Give it a smaller job.";
      },
    },
  },
});

async function resultOf(json: string, inspect: Context["inspect"]): Promise<string> {
  let command: unknown;
  try {
    command = JSON.parse(json).command;
  } catch {
    return "The arguments are not a JSON object.";
  }
  if (typeof command !== "string") return "Call shell with a command.";
  const { output, exitCode } = await inspect(command, { waitSeconds: 120, likeAgent: true });
  const shown = output.length > 8000 ? `${output.slice(0, 4000)}\n[...]\n${output.slice(-4000)}` : output;
  return `${shown}\n[exit code ${exitCode ?? "none: it was stopped"}]`;
}
