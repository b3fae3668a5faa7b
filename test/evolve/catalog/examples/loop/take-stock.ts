import { mechanism } from "../contract.ts";

export default mechanism("loop", {
  id: "take-stock",
  purpose: "After a failure, asks what went wrong on a branch of the history, which the provider has cached.",
  hooks: {
    async stepEnd({ observations }, { ask }) {
      if (!observations.some(({ exitCode }) => exitCode)) return undefined;
      const reply = await ask({ branch: true, messages: [{ role: "user", text: "What went wrong? Call no tool." }] });
      return reply?.text ? { type: "say", text: reply.text } : undefined;
    },
  },
});
