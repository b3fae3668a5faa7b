import { mechanism } from "../contract.ts";

let drafts = 0;

export default mechanism("tools", {
  id: "write-file",
  purpose: "Offers a tool that writes a file as given, so that no shell quoting can damage it.",
  hooks: {
    toolList: ({ tools, guide }) => ({
      guide,
      tools: [
        ...tools,
        {
          name: "write_file",
          description: "Creates or replaces a file with exactly this text. Use it instead of echo or a here-document.",
          parameters: {
            type: "object",
            properties: {
              path: { type: "string", description: "Absolute, or relative to the terminal's folder." },
              content: { type: "string", description: "The whole text of the file." },
            },
            required: ["path", "content"],
          },
        },
      ],
    }),

    async run({ name, args }, { save, terminal }) {
      if (name !== "write_file") return undefined;
      // A write may wait its turn behind a running command, so each has a draft of its own.
      const draft = await save(`write-file-${++drafts}.txt`, String(args.content));
      const path = quoted(String(args.path));
      // Redirection, unlike a move, keeps an existing file's mode and links.
      const command = `mkdir -p -- "$(dirname -- ${path})" && cat ${draft} > ${path}`;
      const result = await terminal({ type: "command", command, waitSeconds: 30, typeAhead: true });
      return {
        type: "output",
        ...result,
        output: result.exitCode === 0 ? `${result.output}Wrote ${args.path}` : result.output,
      };
    },
  },
});

function quoted(path: string): string {
  return `'${path.replaceAll("'", `'"'"'`)}'`.replace(/^'~\//, "~/'");
}
