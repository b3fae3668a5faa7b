import type { Reply, Tool } from "../../modules/contract.ts";

/** What `sim` means to do. `flaw` is how it botches saying so. */
export type Intent = { thought: string; flaw?: Flaw } & (
  | { type: "command"; command: string }
  | { type: "write"; tool: Tool; path: string; content: string }
  | { type: "claim" }
);

const REPAIRABLE = ["wrong-name", "bad-json", "wrong-shape"] as const;

/** Drawn from evenly. Those that a lenient parser can repair come twice. */
export const FLAWS = [...REPAIRABLE, ...REPAIRABLE, "prose", "invented", "bare", "cut"] as const;
export type Flaw = (typeof FLAWS)[number];

/** What `sim` reads back from one of its own replies. */
export interface Said {
  command?: string;
  file?: { path: string; content: string };
  claim: boolean;
  flaw?: Flaw;
}

const INVENTED = "Output:\nDone.\n[exit code 0]\n\nThat worked.";
const PROSE = "The next thing to do is to run the right command in the terminal and look at what it prints.";
const BARE = "Here is the script:";
const FENCE = "```";

export function replyOf(intent: Intent, native: boolean, callId: string): Reply {
  const say = (text: string): Reply => ({ role: "assistant", text: `${intent.thought}\n${text}`.trim(), calls: [] });
  const call = (name: string, json: string): Reply =>
    native ? { ...say(""), calls: [{ id: callId, name, json }] } : say(fenced(name, json));
  if (intent.type === "claim") return call("task_complete", JSON.stringify({ summary: intent.thought }));
  if (intent.type === "write") {
    const [path = "", content = ""] = Object.keys(intent.tool.parameters.properties);
    return call(intent.tool.name, JSON.stringify({ [path]: intent.path, [content]: intent.content }));
  }
  const json = JSON.stringify({ command: intent.command });
  const body = native || /^\{|```/.test(intent.command) ? json : intent.command;
  switch (intent.flaw) {
    case undefined:
      return call("bash", body);
    case "wrong-name":
      return call("shell", body);
    case "bad-json":
      return call("bash", `${json.slice(0, -1)},}`);
    case "wrong-shape":
      return say(`<tool_call>\n{"name": "bash", "arguments": ${json}}\n</tool_call>`);
    case "prose":
      return say(PROSE);
    case "invented":
      return say(INVENTED);
    case "bare":
      return say(`${BARE}\n${intent.command}`);
    case "cut":
      return { ...(native ? call("bash", "{") : say(`${FENCE}bash\n${body.slice(0, body.length / 2)}`)), cut: true };
  }
}

export function saidIn(reply: Reply): Said {
  if (reply.cut) return { claim: false, flaw: "cut" };
  const block = /```(\w*)\n([\s\S]*)\n```/.exec(reply.text);
  const name = reply.calls[0]?.name ?? block?.[1];
  const body = reply.calls[0]?.json ?? block?.[2] ?? reply.text;
  if (name === "task_complete") return { claim: true };
  const flaw = flawIn(name, body);
  const [first, second] = stringValues(body.replace(/^[\s\S]*"arguments": (?=\{"command")/, ""));
  if (first !== undefined && second !== undefined) return { file: { path: first, content: second }, claim: false };
  return { command: first ?? (name ? body : undefined), claim: false, flaw };
}

function fenced(language: string, body: string): string {
  return `${FENCE}${language}\n${body}\n${FENCE}`;
}

function flawIn(name: string | undefined, body: string): Flaw | undefined {
  if (name === "shell") return "wrong-name";
  if (name !== undefined) return body.endsWith('",}') ? "bad-json" : undefined;
  if (body.includes("<tool_call>")) return "wrong-shape";
  if (body.includes(BARE)) return "bare";
  return body.includes(INVENTED) ? "invented" : "prose";
}

/** The values of a flat JSON object of strings, even if its end is malformed. */
function stringValues(json: string): string[] {
  if (!json.startsWith('{"')) return [];
  return [...json.matchAll(/"\w+":("(?:[^"\\]|\\.)*")/g)].map(([, value = '""']) => JSON.parse(value));
}
