import { mechanism } from "../contract.ts";

let claimedAt: number | undefined;

export default mechanism("loop", {
  id: "effort-by-phase",
  purpose: "Has the model think hardest as it plans and as it checks a claim of done, and less as it builds.",
  params: { steps: { value: 3, min: 1, max: 10 } },
  hooks: {
    sample({ step }, { params }) {
      const isChecking = claimedAt !== undefined && step <= claimedAt + params.steps;
      return { effort: step <= params.steps || isChecking ? "xhigh" : "high" };
    },
    stepEnd({ observations }, { step }) {
      if (observations.some(({ call }) => call.name === "task_complete")) claimedAt = step;
      return undefined;
    },
  },
});
