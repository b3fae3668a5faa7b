import { mechanism } from "../contract.ts";

let misses = 0;

export default mechanism("loop", {
  id: "ask-again",
  purpose: "Tells the model why its reply held no usable call, and gives up after too many in a row.",
  order: 100,
  params: { patience: { value: 8, min: 1, max: 50 } },
  hooks: {
    afterModel({ reply, calls, problems }, { params, tools }) {
      misses = calls.length > 0 ? 0 : misses + 1;
      if (misses === 0) return undefined;
      if (misses > params.patience) return { type: "stop", reason: `${misses} replies in a row held no usable call` };
      if (reply.cut)
        return { type: "say", text: "Your reply hit the length limit and nothing ran. Send a shorter one." };
      const why = problems.length > 0 ? problems.join("\n") : "Your reply held no tool call.";
      return { type: "say", text: `${why}\nNothing ran. Call one of: ${tools.map((tool) => tool.name).join(", ")}.` };
    },
  },
});
