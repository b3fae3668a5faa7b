import { mechanism } from "../contract.ts";

let failures: string[] = [];

export default mechanism("loop", {
  id: "reflect-on-failures",
  purpose: "After several failed commands in a row, asks in a fresh context what is wrong and passes the answer on.",
  params: { failures: { value: 3, min: 2, max: 8 } },
  hooks: {
    async stepEnd({ observations }, { task, params, ask }) {
      for (const { call, exitCode, text } of observations) {
        if (exitCode === 0) failures = [];
        else if (exitCode) failures.push(`${JSON.stringify(call.args).slice(0, 1000)}\n${text.slice(-1000)}`);
      }
      if (failures.length < params.failures) return undefined;
      const advice = await ask(
        [
          `An agent in a terminal has this task:\n${task.instruction}`,
          "Its last calls all failed:",
          ...failures.splice(0),
          "In at most four sentences, give the most likely cause and what the agent should do next.",
        ].join("\n\n"),
      );
      return advice?.trim() ? { type: "say", text: `A second opinion: ${advice.trim()}` } : undefined;
    },
  },
});
