import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "digest",
  purpose: "Has the helper model shorten a long output.",
  when: (_, { model }) => model.hasHelper === true,
  hooks: {
    async afterTool({ text }, { ask }) {
      if (text.length < 2000) return undefined;
      const reply = await ask({ helper: true, messages: [{ role: "user", text: `Shorten this output:\n${text}` }] });
      return reply?.text;
    },
  },
});
