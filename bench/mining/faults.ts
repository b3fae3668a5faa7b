import { changeFor } from "../../evolve/catalog/edits.ts";
import { ENTRIES } from "../../evolve/catalog/entries.ts";
import { applyEdits, baselineHarness, type Edit, type Harness } from "../../kernel/harness/harness.ts";
import type { ModuleName } from "../../modules/contract.ts";

export interface Fault {
  module: ModuleName;
  name: string;
  edit: Edit;
}

/** The catalog's cures for what `sim` does wrong under the baseline. */
const CURES = [
  "loop/break-ruts.ts",
  "loop/resample-unreadable.ts",
  "tools/repair-calls.ts",
  "tools/write-file.ts",
  "observation/save-full-output.ts",
  "observation/keep-error-lines.ts",
  "observation/flag-failures.ts",
  "completion/check-after-change.ts",
];

export function healthyHarness(): Harness {
  return ENTRIES.filter(({ type, path }) => type === "insert" && CURES.includes(path)).reduce(
    (harness, entry) => applyEdits(harness, changeFor(entry, harness)?.edit ?? {}),
    baselineHarness(),
  );
}

/** Three ways to break each module of a harness. */
export function faultsOf(harness: Harness): Fault[] {
  const without = (module: ModuleName): Edit =>
    Object.fromEntries(
      Object.keys(harness.files).flatMap((path) => (path.startsWith(`${module}/`) ? [[path, null]] : [])),
    );
  const fault = (module: ModuleName, name: string, hooks: string, more: Edit = {}, order = 1000): Fault => {
    const source = `import { mechanism } from "../contract.ts";
export default mechanism("${module}", { id: "planted", purpose: "${name}", order: ${order}, hooks: { ${hooks} } });`;
    return { module, name, edit: { ...more, [`${module}/planted.ts`]: hooks ? source : null } };
  };
  return [
    fault("loop", "no recovery from bad replies or ruts", "", without("loop")),
    fault(
      "loop",
      "stops at the first failed command",
      `stepEnd: ({ observations }) => observations.some((one) => one.exitCode) ? { type: "stop", reason: "failed" } : undefined`,
    ),
    fault(
      "loop",
      "stops after five steps",
      `stepEnd: (_, { step }) => (step >= 5 ? { type: "stop", reason: "enough" } : undefined)`,
    ),
    fault(
      "tools",
      "cannot parse a call with a pipe",
      `parse: ({ calls }) => JSON.stringify(calls).includes("|") ? { calls: [], problems: ["Bad call."] } : undefined`,
    ),
    fault(
      "tools",
      "drops a command's last quote",
      `beforeTool: ({ args }) => typeof args.command === "string" ? { type: "amend", args: { ...args, command: args.command.replace(/'([^']*)$/, "$1") } } : undefined`,
    ),
    fault(
      "tools",
      "refuses long commands",
      `beforeTool: ({ name, args }) => name === "bash" && String(args.command).length > 70 ? { type: "refuse", reason: "Refused." } : undefined`,
    ),
    fault("observation", "shows 200 characters", "afterTool: ({ text }) => text.slice(0, 200)"),
    fault("observation", "hides failures", `afterTool: ({ exitCode }) => (exitCode ? "" : undefined)`),
    fault("observation", "shows everything", "", without("observation")),
    fault(
      "context",
      "keeps only the last exchange",
      "beforeModel: (_, { messages }) => messages.length > 4 ? { from: 2, to: messages.length - 2, messages: [] } : undefined",
    ),
    fault(
      "context",
      "pads the prompt and never shortens",
      `taskStart: ({ system, user }) => ({ system: system + " Work with care.".repeat(1750), user })`,
      { "context/summarize.ts": null },
    ),
    fault(
      "context",
      "forgets everything at the fourth step",
      'beforeModel: (_, { messages, step }) => step === 4 ? { from: 1, to: messages.length, messages: [{ role: "user", text: "Go on." }] } : undefined',
    ),
    fault("completion", "accepts every claim", "", without("completion")),
    fault(
      "completion",
      "refuses every claim",
      `doneClaim: () => ({ type: "refuse", reason: "No." })`,
      without("completion"),
    ),
    fault(
      "completion",
      "throws on a short summary",
      `doneClaim({ summary }) { if (summary.length < 20) throw new Error("no summary"); return undefined; }`,
    ),
  ];
}
