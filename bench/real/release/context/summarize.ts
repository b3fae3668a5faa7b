import { type Message, mechanism } from "../contract.ts";

const REQUEST = `Summarize the work above for whoever takes it over. Say what was done, what was learned (keep exact
paths, names, values and errors), what failed and why, and what is left to do.`;

export default mechanism("context", {
  id: "summarize",
  purpose: "Replaces the history with the model's summary of it when the context is nearly full.",
  order: 100,
  group: "compaction",
  params: { fullShare: { value: 0.85, min: 0.3, max: 0.98 } },
  hooks: {
    async beforeModel({ tokens, overflowed }, context) {
      if (!overflowed && tokens < context.params.fullShare * context.model.contextTokens) return undefined;
      const from = context.messages.findIndex((message) => message.role === "user") + 1;
      const work = context.messages.slice(from).map(transcribe).join("\n\n");
      if (work === "") return undefined;
      // If even the request for a summary overflows, the oldest half goes.
      for (let length = work.length; length > 0; length = Math.floor(length / 2)) {
        const summary = await context.ask(`Task: ${context.task.instruction}\n\n${work.slice(-length)}\n\n${REQUEST}`);
        if (summary === undefined) continue;
        const text = `Summary of your work so far:\n${summary}\n\nIt ended with:\n${work.slice(-1000)}\n\nCarry on.`;
        return { from, to: context.messages.length, messages: [{ role: "user", text }] };
      }
      return undefined;
    },
  },
});

function transcribe(message: Message): string {
  const calls = message.role === "assistant" ? message.calls.map(({ name, json }) => `\n${name} ${json}`) : [];
  return `${message.role}: ${message.text}${calls.join("")}`;
}
