import { mechanism, type Tool } from "../contract.ts";

const wait = { type: "number", description: "The longest time to wait for the command to end." };

const tools: Tool[] = [
  {
    name: "bash",
    description:
      "Runs a command in your terminal and returns as soon as it ends. The directory and variables persist. " +
      "If one is still running, the new one waits its turn, unless interrupt is true.",
    parameters: {
      type: "object",
      properties: { command: { type: "string" }, wait_seconds: wait, interrupt: { type: "boolean" } },
      required: ["command"],
    },
  },
  {
    name: "keys",
    description: 'Types into the running program. End a line with \\n. Send "C-c" for Ctrl-C, or "" to keep waiting.',
    parameters: { type: "object", properties: { keys: { type: "string" }, wait_seconds: wait }, required: ["keys"] },
  },
];

export default mechanism("tools", {
  id: "terminal",
  purpose: "Gives the model a persistent terminal that can drive interactive programs.",
  params: { commandWait: { value: 60, min: 1, max: 1800 }, keysWait: { value: 5, min: 1, max: 120 } },
  hooks: {
    toolList: (toolset) => ({ ...toolset, tools: [...toolset.tools, ...tools] }),
    async run({ name, args }, { terminal, params }) {
      const asked = typeof args.wait_seconds === "number" ? args.wait_seconds : undefined;
      if (name === "bash") {
        const waitSeconds = asked ?? params.commandWait;
        const command = String(args.command);
        const typeAhead = args.interrupt !== true;
        return { type: "output", ...(await terminal({ type: "command", command, waitSeconds, typeAhead })) };
      }
      if (name !== "keys") return undefined;
      const waitSeconds = asked ?? (args.keys === "" ? params.commandWait : params.keysWait);
      return {
        type: "output",
        ...(await terminal({ type: "keys", keys: keystrokes(String(args.keys)), waitSeconds })),
      };
    },
  },
});

const NAMED_KEYS = new Map([
  ["Enter", "\n"],
  ["Escape", "\x1b"],
  ["Up", "\x1b[A"],
  ["Down", "\x1b[B"],
  ["Right", "\x1b[C"],
  ["Left", "\x1b[D"],
]);

/** Models know tmux's names for keys. */
function keystrokes(keys: string): string {
  const letter = /^C-([a-z])\n?$/.exec(keys)?.[1];
  return letter ? String.fromCharCode(letter.charCodeAt(0) - 96) : (NAMED_KEYS.get(keys) ?? keys);
}
