import { mechanism } from "../contract.ts";

export default mechanism("context", {
  id: "restate-task",
  purpose: "States the task again once much other text has come after it.",
  params: { afterBytes: { value: 8000, min: 2000, max: 200000 } },
  hooks: {
    stepStart(_, { messages, task, params }) {
      const instruction = task.instruction.trim();
      let since = 0;
      for (const { text } of messages) since = text.includes(instruction) ? 0 : since + text.length;
      // A long task is restated less often, so that reminders never take much of the context.
      if (since < Math.max(params.afterBytes, 10 * instruction.length)) return undefined;
      return `A reminder of the task:\n${instruction}`;
    },
  },
});
