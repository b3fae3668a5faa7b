import { mechanism, type Reply, type Tool, type ToolCall } from "../contract.ts";

type Attempt = { name: string; body: string };

/** Lines copied from a manual, each with its `$` prompt. */
const PROMPTED = /^(\$ .*(\n+|$))+$/;
const SHELL_NAMES = ["sh", "shell", "zsh", "terminal", "run", "execute", "run_command", "execute_bash"];

export default mechanism("tools", {
  id: "repair-calls",
  purpose: "Reads calls that are nearly right: a wrong name, sloppy JSON, $ prompts, or a call written as text.",
  order: 110,
  hooks: {
    parse({ reply, calls }, { tools, step }) {
      // The end of a cut reply is missing, and half a command must not run.
      if (reply.cut || calls.some((call) => isSound(call, tools))) return undefined;
      const repaired = attemptsIn(reply).flatMap((attempt, index) => {
        const call = callOf(attempt, tools, reply.calls[index]?.id ?? `repaired_${step}_${index}`);
        return call && isSound(call, tools) ? [call] : [];
      });
      const complete = repaired.length > 0 && repaired.length >= reply.calls.length;
      return complete ? { calls: repaired, problems: [] } : undefined;
    },
  },
});

function isSound({ name, args }: ToolCall, tools: readonly Tool[]): boolean {
  const tool = tools.find((known) => known.name === name);
  const isGiven = (key: string): boolean => args[key] !== undefined && !String(args[key]).startsWith(`{"${key}"`);
  if (name === "bash" && PROMPTED.test(String(args.command))) return false;
  return tool !== undefined && (tool.parameters.required ?? []).every(isGiven);
}

function attemptsIn({ calls, text }: Reply): Attempt[] {
  if (calls.length > 0) return calls.map(({ name, json }) => ({ name, body: json }));
  const tagged = [...text.matchAll(/<tool_call>([\s\S]*?)(?:<\/tool_call>|$)/g)];
  if (tagged.length > 0) return tagged.map(([, body = ""]) => ({ name: "", body }));
  const fenced = [...text.matchAll(/^ *```(\w*) *\n([\s\S]*?)(?:^ *``` *$|(?![\s\S]))/gm)];
  if (fenced.length > 0) return fenced.map(([, name = "", body = ""]) => ({ name, body }));
  return [{ name: "", body: text }];
}

function callOf({ name, body }: Attempt, tools: readonly Tool[], id: string): ToolCall | undefined {
  const object = looseObject(body);
  const wrapped = object?.arguments ?? object?.parameters;
  if (typeof object?.name === "string" && wrapped !== undefined) {
    const inner = typeof wrapped === "string" ? wrapped : JSON.stringify(wrapped);
    return callOf({ name: object.name, body: inner }, tools, id);
  }
  const meant = SHELL_NAMES.includes(name.toLowerCase()) ? "bash" : name.toLowerCase();
  const tool = tools.find((known) => known.name === meant);
  const [first] = Object.keys(tool?.parameters.properties ?? {});
  if (!tool || !first) return undefined;
  if (!object)
    return /^\s*(\{\s*["']|$)/.test(body) ? undefined : { id, name: meant, args: { [first]: unprompted(body.trim()) } };
  // A lone argument under another name, such as `cmd`, can only be the first one.
  const [lone, ...others] = Object.values(object);
  return { id, name: meant, args: typeof lone === "string" && others.length === 0 ? { [first]: lone } : object };
}

function unprompted(text: string): string {
  return PROMPTED.test(text) ? text.replace(/^\$ /gm, "") : text;
}

/** Parses a JSON object, forgiving a trailing comma, and raw line ends and unknown escapes in strings. */
function looseObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  const mended = text.replace(/"(?:[^"\\]|\\[\s\S])*"|,(?=\s*[}\]])/g, (part) =>
    part === "," ? "" : part.replace(/\\[\s\S]|[\n\r\t]/g, mendEscape),
  );
  try {
    return JSON.parse(mended);
  } catch {
    return undefined;
  }
}

function mendEscape(part: string): string {
  return /^\\["\\/bfnrtu]$/.test(part) ? part : JSON.stringify(part).slice(1, -1);
}
