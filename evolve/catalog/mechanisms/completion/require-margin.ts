import { mechanism } from "../contract.ts";

const MEASURE = /\b(faster|speed-?up|latency|throughput|run ?time|accuracy|win rate|(milli)?seconds|ms)\b/i;
const BOUND =
  /(\b(at least|at most|under|within|below|above|than|exceeds?)\b|[<>≤≥])[^.\d]{0,20}\d|\d\s?(x|times) faster/i;

let asked = false;

export default mechanism("completion", {
  id: "require-margin",
  purpose: "Where the task sets a bound on a noisy measure, refuses the first claim of done and asks for a margin.",
  hooks: {
    doneClaim(_, { task }) {
      const bounds = task.instruction.split(/(?<=[.!?])\s|\n/).filter((line) => MEASURE.test(line) && BOUND.test(line));
      if (asked || bounds.length === 0) return undefined;
      asked = true;
      const advice =
        "That will be measured again, and measurements vary. Measure it three times. " +
        "If the worst of them misses the bound or only just meets it, improve the result before you finish.";
      return { type: "refuse", reason: `The task sets a bound:\n${bounds.join("\n")}\n${advice}` };
    },
  },
});
