import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "fold-repeats",
  purpose: "In a long output, folds lines that differ only in numbers and ids, so that the unusual ones stand out.",
  order: -10,
  params: { fromBytes: { value: 8000, min: 1000, max: 50000 }, examples: { value: 2, min: 1, max: 10 } },
  hooks: {
    afterTool({ text }, { params }) {
      if (text.length < params.fromBytes) return undefined;
      const lines = text.trimEnd().split("\n");
      const counts = new Map<string, number>();
      const kept = lines.filter((line, index) => {
        const shape = line.replace(/[0-9a-f]*[0-9][0-9a-f]*/g, "0");
        const count = (counts.get(shape) ?? 0) + 1;
        counts.set(shape, count);
        return count <= params.examples || index >= lines.length - 5;
      });
      // Source code and prose repeat a few lines too, and must stay whole.
      if (kept.length > lines.length / 3) return undefined;
      const note = `[${lines.length - kept.length} of ${lines.length} lines are left out: they differ from those above only in numbers.]`;
      return `${kept.join("\n")}\n${note}`;
    },
  },
});
