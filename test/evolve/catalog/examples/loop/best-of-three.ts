import { mechanism } from "../contract.ts";

export default mechanism("loop", {
  id: "best-of-three",
  purpose: "Samples three replies, and has the model pick one where their calls differ.",
  hooks: {
    sample: () => ({ replies: 3 }),
    async choose({ turns }, { task, ask }) {
      const options = turns.map(({ calls }) => JSON.stringify(calls.map(({ name, args }) => [name, args])));
      if (new Set(options).size === 1) return undefined;
      const listed = options.map((option, index) => `${index}: ${option}`).join("\n");
      const answer = await ask(`${task.instruction}\n\nWhich next step is best? Give its number.\n${listed}`);
      const index = Number(answer?.match(/\d+/)?.[0]);
      return index < turns.length ? index : undefined;
    },
  },
});
