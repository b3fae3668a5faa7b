import { mechanism } from "../contract.ts";

let tries = 0;

export default mechanism("loop", {
  id: "resample-unreadable",
  purpose: "Drops a reply that holds no readable call and samples again, so the model has no bad example to copy.",
  order: -10,
  params: { tries: { value: 2, min: 1, max: 4 } },
  hooks: {
    afterModel({ reply, calls }, { params }) {
      if (calls.length > 0) tries = 0;
      // A reply that ran into the output limit would most likely do so again.
      if (calls.length > 0 || reply.cut || tries >= params.tries) return undefined;
      tries++;
      return { type: "retry" };
    },
  },
});
