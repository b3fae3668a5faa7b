import { mechanism, type ToolCall } from "../contract.ts";

const REDIRECTED = /(?:(?<![\d&=<>-])>>?|\btee(?: -a)? )\s*["']?([\w./~-]+)/g;
const IN_PLACE = /\b(?:sed|perl) -\w*i.* ["']?([\w./~-]+)["']?\s*$/g;

const edits = new Map<string, number>();

export default mechanism("loop", {
  id: "count-edits",
  purpose: "Asks the model to step back when it has changed one file many times.",
  params: { edits: { value: 5, min: 3, max: 20 } },
  hooks: {
    stepEnd({ observations }, { params }) {
      const paths = [...new Set(observations.flatMap(({ call }) => filesWrittenBy(call)))];
      for (const path of paths) edits.set(path, (edits.get(path) ?? 0) + 1);
      const worn = paths.find((path) => (edits.get(path) ?? 0) % params.edits === 0);
      if (!worn) return undefined;
      const advice =
        "If these are variations on one idea that keeps failing, read the task again and choose another approach.";
      return { type: "say", text: `You have changed ${worn} ${edits.get(worn)} times. ${advice}` };
    },
  },
});

function filesWrittenBy({ name, args }: ToolCall): string[] {
  if (/write|edit/.test(name) && typeof args.path === "string") return [args.path];
  // What follows the line that opens a here-document is a file's text.
  const command = String(args.command ?? "").replace(/(<<.*)[\s\S]*/, "$1");
  return command
    .split(/\n|&&/)
    .flatMap((part) => [...part.matchAll(REDIRECTED), ...part.matchAll(IN_PLACE)])
    .map(([, path = ""]) => path.replace(/^\.\//, ""))
    .filter((path) => !/^(\/dev\/|[\d.]+$)/.test(path));
}
