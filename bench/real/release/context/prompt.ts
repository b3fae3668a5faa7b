import { mechanism } from "../contract.ts";

const SYSTEM = `You solve tasks in a Linux terminal. Nobody will answer questions.
In each reply, say briefly what the last output shows and what you will do next, then call a tool.
When the task is done, call task_complete.`;

export default mechanism("context", {
  id: "prompt",
  purpose: "Writes the system prompt.",
  order: -100,
  group: "system-prompt",
  hooks: { taskStart: ({ user }) => ({ system: SYSTEM, user }) },
});
