import { mechanism, type ToolCall } from "../contract.ts";

/** By extension. Each only parses the file: it runs none of it and writes nothing. */
const LINTERS = new Map([
  [
    "py",
    `python3 -c 'import ast, sys; sys.tracebacklimit = 0; ast.parse(open(sys.argv[1], "rb").read(), sys.argv[1])'`,
  ],
  ["js", "node --check"],
  ["rb", "ruby -c"],
  ["php", "php -l"],
  ["go", "gofmt -e -l"],
  ["json", "jq empty"],
]);
const WRITTEN = /(?:>|\btee |\bsed -i.* )\s*["']?([\w./-]+\.\w+)/g;
const NOT_INSTALLED = 127;

export default mechanism("observation", {
  id: "lint-after-edit",
  purpose: "Parses each file that a call has written, and shows a syntax error with that call's output.",
  order: 80,
  hooks: {
    async afterTool({ call, text, exitCode }, { inspect }) {
      const reports: string[] = [];
      for (const path of exitCode === 0 ? filesWrittenBy(call).slice(0, 5) : []) {
        const linter = LINTERS.get(path.split(".").at(-1) ?? "");
        if (!linter) continue;
        const file = `'${path.replace(/^-/, "./-").replaceAll("'", `'"'"'`)}'`;
        const lint = await inspect(`if [ -f ${file} ]; then ${linter} ${file}; fi`, { likeAgent: true });
        if (lint.exitCode && lint.exitCode !== NOT_INSTALLED) {
          reports.push(`[${path} does not parse:]\n${lint.output.trim().slice(0, 800)}`);
        }
      }
      return reports.length > 0 ? [text.trimEnd(), ...reports].join("\n").trimStart() : undefined;
    },
  },
});

function filesWrittenBy({ name, args }: ToolCall): string[] {
  if (/write|edit/.test(name) && typeof args.path === "string") return [args.path];
  return [...new Set([...String(args.command ?? "").matchAll(WRITTEN)].map(([, path = ""]) => path))];
}
