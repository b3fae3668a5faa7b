import { mechanism } from "../contract.ts";

let saved = 0;

export default mechanism("observation", {
  id: "save-full-output",
  purpose: "When the model is shown only part of an output, saves all of it to a file that the model can search.",
  order: 70,
  hooks: {
    async afterTool({ text }, { fullOutput, save }) {
      const lost = fullOutput.length - text.length;
      if (lost < 200) return undefined;
      saved++;
      const path = await save(`output-${saved}.txt`, fullOutput);
      return `${text.trimEnd()}\n[The full output is saved in ${path}. Search it with grep, or page through it with sed -n.]`;
    },
  },
});
