import { mechanism } from "../contract.ts";

const PATH = /(?<![\w:/.*>}~-])\/[\w./-]*\w\.[a-z]\w{0,4}(?![\w/*-])/g;
const MAKES = /\b(write|save|create|put|store|produce|generate|output)\b/i;

let refused = false;

export default mechanism("completion", {
  id: "named-files-exist",
  purpose: "Refuses a claim of done, once, if a file that the task asks for is missing or empty.",
  hooks: {
    async doneClaim(_, { task, inspect }) {
      const requests = task.instruction.split(/[.!?]\s/).filter((sentence) => MAKES.test(sentence));
      const paths = [...new Set(requests.flatMap((sentence) => sentence.match(PATH) ?? []))];
      if (refused || paths.length === 0) return undefined;
      const { output } = await inspect(`for path in ${paths.join(" ")}; do [ -s $path ] || echo $path; done`);
      const missing = paths.filter((path) => output.split(/\s+/).includes(path));
      if (missing.length === 0) return undefined;
      refused = true;
      return {
        type: "refuse",
        reason: `The task names these files, and they are missing or empty: ${missing.join(", ")}. Unless that is meant, write them.`,
      };
    },
  },
});
