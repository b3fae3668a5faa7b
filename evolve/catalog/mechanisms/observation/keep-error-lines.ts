import { mechanism } from "../contract.ts";

const TROUBLE =
  /error|fail|fatal|panic|exception|traceback|denied|refused|timed out|not found|no such|undefined|cannot|warning/i;

export default mechanism("observation", {
  id: "keep-error-lines",
  purpose: "Shows the lines that report trouble from the part of an output that was cut.",
  order: 60,
  params: { lines: { value: 12, min: 3, max: 60 } },
  hooks: {
    afterTool({ text }, { fullOutput, params }) {
      if (fullOutput.length <= text.length) return undefined;
      const lost = fullOutput
        .split("\n")
        .map((line, index) => ({ line: line.slice(0, 300), number: index + 1 }))
        .filter(({ line }) => TROUBLE.test(line));
      const shown = new Set(text.split("\n").map((line) => line.slice(0, 300)));
      const kept = lost.filter(({ line }) => !shown.has(line)).slice(0, params.lines);
      if (kept.length === 0) return undefined;
      const listed = kept.map(({ line, number }) => `${number}: ${line}`);
      return [text.trimEnd(), "[From the part that was cut, with line numbers:]", ...listed].join("\n");
    },
  },
});
