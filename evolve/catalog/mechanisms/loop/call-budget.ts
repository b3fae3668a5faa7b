import { mechanism } from "../contract.ts";

export default mechanism("loop", {
  id: "call-budget",
  purpose: "Gives the model a budget of calls, warns it as the end nears, and stops there.",
  params: { calls: { value: 60, min: 10, max: 400 }, warnAt: { value: 8, min: 2, max: 30 } },
  hooks: {
    stepEnd(_, { step, params }) {
      const left = params.calls - step;
      if (left <= 0) return { type: "stop", reason: `The budget of ${params.calls} model calls is spent.` };
      if (left !== params.warnAt) return undefined;
      return {
        type: "say",
        text: `You have ${left} replies left. Stop exploring, put your best result in place, and finish.`,
      };
    },
  },
});
