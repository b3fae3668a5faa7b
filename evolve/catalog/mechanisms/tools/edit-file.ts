import { mechanism, type Output } from "../contract.ts";

export default mechanism("tools", {
  id: "edit-file",
  purpose: "Offers a tool that replaces one exact passage of a file and leaves the rest as it is.",
  tools: {
    edit_file: {
      description: "Replaces a passage that occurs exactly once in a text file. Use it instead of sed or a rewrite.",
      parameters: {
        type: "object",
        properties: {
          path: { type: "string" },
          old_text: { type: "string", description: "The passage, to the letter, with its indentation." },
          new_text: { type: "string" },
        },
        required: ["path", "old_text", "new_text"],
      },
      async run(args, { read, write }) {
        const path = String(args.path);
        const passage = String(args.old_text);
        const { text, error } = await read(path);
        if (text === undefined) return failure(error ?? `${path} is not text.`);
        const at = text.indexOf(passage);
        if (at < 0) return failure(`old_text is not in ${path}. Print the passage and copy it exactly.`);
        if (passage === "" || text.includes(passage, at + 1)) {
          return failure(`old_text fits more than one place in ${path}. Add some of the lines around it.`);
        }
        const before = text.slice(0, at);
        const written = await write(path, before + String(args.new_text) + text.slice(at + passage.length));
        if (written.error) return failure(written.error);
        return { type: "output", output: `Changed ${path} at line ${before.split("\n").length}.`, exitCode: 0 };
      },
    },
  },
});

function failure(output: string): Output {
  return { type: "output", output, exitCode: 1 };
}
