import { mechanism } from "../contract.ts";

let last = "";
let count = 0;

export default mechanism("loop", {
  id: "break-ruts",
  purpose: "Tells the model when it keeps making the same call and getting the same result.",
  params: { repeats: { value: 2, min: 2, max: 6 } },
  hooks: {
    stepEnd({ observations }, { params, fullOutput }) {
      // Waiting for a running command rightly looks the same each time.
      const ended = observations.filter(({ running }) => !running);
      if (ended.length === 0) return undefined;
      const key = JSON.stringify(ended.map(({ call, exitCode }) => [call.name, call.args, exitCode])) + fullOutput;
      count = key === last ? count + 1 : 1;
      last = key;
      if (count < params.repeats) return undefined;
      const failed = ended.some(({ exitCode }) => exitCode);
      const advice = failed
        ? "Read the error, say in one sentence what causes it, and try a different command."
        : "It has already worked, so use its result and go on to the next part of the task.";
      const warning = count > params.repeats ? "Do not repeat it again. " : "";
      return { type: "say", text: `${warning}You have made the same call ${count} times in a row. ${advice}` };
    },
  },
});
