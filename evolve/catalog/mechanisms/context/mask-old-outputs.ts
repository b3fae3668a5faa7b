import { mechanism } from "../contract.ts";

const LONG = 1000;

export default mechanism("context", {
  id: "mask-old-outputs",
  purpose: "Shortens long outputs once they are several steps old.",
  order: -10,
  params: { keep: { value: 3, min: 1, max: 20 }, batchBytes: { value: 6000, min: 1000, max: 100000 } },
  hooks: {
    beforeModel(_, { messages, params }) {
      const outputs = messages.flatMap(({ role, text }, index) =>
        role === "tool" ? [{ index, size: text.length }] : [],
      );
      const old = outputs.slice(0, -params.keep).filter(({ size }) => size > LONG);
      const [first, last] = [old[0], old.at(-1)];
      // Each rewrite spoils the provider's prompt cache, so it waits until there is much to gain.
      if (!first || !last || old.reduce((total, { size }) => total + size, 0) < params.batchBytes) return undefined;
      const masked = messages.slice(first.index, last.index + 1).map((message) => {
        const { role, text } = message;
        if (role !== "tool" || text.length <= LONG) return message;
        return {
          ...message,
          text: `${text.slice(0, 200)}\n[The middle of this old output is omitted.]\n${text.slice(-300)}`,
        };
      });
      return { from: first.index, to: last.index + 1, messages: masked };
    },
  },
});
