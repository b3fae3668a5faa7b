import { mechanism } from "../contract.ts";

const CAUSES: Record<number, string> = {
  126: "The file is not executable.",
  127: "The command was not found.",
  137: "It was killed, perhaps for want of memory.",
};

export default mechanism("observation", {
  id: "flag-failures",
  purpose: "Says in plain words that a command failed, where a bare exit code is easy to pass over.",
  order: 110,
  hooks: {
    afterTool({ text, exitCode }, { fullOutput }) {
      // A silent 1 is how grep, test and diff -q say no.
      if (!exitCode || (exitCode === 1 && !fullOutput.trim())) return undefined;
      const cause = CAUSES[exitCode] ? ` ${CAUSES[exitCode]}` : "";
      return `${text}\nThis command FAILED.${cause}\nUnless you expected that, deal with the error before you go on.`;
    },
  },
});
