import { mechanism } from "../contract.ts";

const METHOD = `Programs will grade your work, so keep to every path, name and format in the task to the letter. Work in four stages:
1. Plan. Look at what is there, and decide how you will prove the result before you make it.
2. Build. Where nothing tests the work, write a test, with awkward inputs as well as usual ones.
3. Verify. Run it and read all of the output. Judge that by the words of the task: rereading your own code proves nothing.
4. Mend. Find the cause of each difference, and verify again.`;

export default mechanism("context", {
  id: "build-and-verify",
  purpose: "Adds a method to the system prompt: plan, build, verify against the task, mend.",
  hooks: { taskStart: ({ system, user }) => ({ system: `${system}\n\n${METHOD}`, user }) },
});
