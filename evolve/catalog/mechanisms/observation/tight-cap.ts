import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "tight-cap",
  purpose: "Shows only the last lines of an output, where results and errors usually are.",
  order: 50,
  group: "output-cap",
  params: { lines: { value: 4, min: 2, max: 200 } },
  hooks: {
    afterTool({ text }, { params }) {
      const lines = text.trimEnd().split("\n");
      const tail = lines
        .slice(-params.lines)
        .join("\n")
        .slice(-params.lines * 200);
      const lost = text.trimEnd().length - tail.length;
      return lost > 0 ? `[${lost} earlier characters omitted]\n${tail}` : undefined;
    },
  },
});
