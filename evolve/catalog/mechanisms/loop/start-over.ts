import { mechanism } from "../contract.ts";

const REQUEST =
  "This attempt will be undone. Call no tool. In five sentences at most, say what you tried, why it failed and what you learned.";

let start: number | undefined;
let failures = 0;
let restarted = false;

export default mechanism("loop", {
  id: "start-over",
  purpose:
    "After many failures in a row, restores the starting files and history, and tries again at another temperature.",
  params: { failures: { value: 6, min: 3, max: 20 }, temperature: { value: 1, min: 0, max: 2 } },
  hooks: {
    async sample({ step }, { checkpoint, params }) {
      if (step === 1) start = await checkpoint();
      return restarted ? { temperature: params.temperature } : undefined;
    },

    async stepEnd({ observations }, { params, seconds, task, ask }) {
      for (const { exitCode } of observations) if (exitCode !== undefined) failures = exitCode ? failures + 1 : 0;
      // A second attempt needs as much time as the first has had.
      const hasTime = seconds < task.timeoutSeconds / 2;
      if (start === undefined || restarted || failures < params.failures || !hasTime) return undefined;
      restarted = true;
      const lessons = await ask({ branch: true, messages: [{ role: "user", text: REQUEST }] });
      const text =
        "An earlier attempt failed, and the working folder is as it was before it. Changes elsewhere remain, " +
        `and your terminal may be in another folder. Take a different approach.\n${lessons?.text ?? ""}`;
      return { type: "back", checkpoint: start, text };
    },
  },
});
