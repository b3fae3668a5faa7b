import { parsed } from "../../kernel/support/json.ts";
import { type Fields, fieldsOf, listOf, stringOf, stringsOf, textOfJson } from "./loose.ts";
import type { Call } from "./trace.ts";

/** What tools do, by the names that Terminus, mini-swe-agent, OpenHands, Claude Code, Codex, OpenClaw and Gemini give them. */
const KINDS: [Call["kind"], RegExp][] = [
  ["claim", /^(mark_)?task_complete$|^(finish|submit|done|attempt_completion|final_answer)$/],
  ["note", /think|todo|plan|task_tracker/],
  ["wait", /^(wait|sleep|bashoutput|taskoutput)$/],
  ["write", /write(?!_stdin)|edit|patch|replace|create|insert/],
  ["read", /read|view|grep|glob|search|fetch|list|^ls$/],
];
const SHELL = /bash|shell|exec|terminal|command|^run/;
const EDITOR_COMMAND = /^(view|create|str_replace|insert|undo_edit)$/;
const SUBMIT = /^\s*echo\s+["']?(COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT)/;

export function callOf(tool: string, given: unknown): Call {
  const args = fieldsOf(typeof given === "string" ? (parsed(given) ?? { input: given }) : given);
  const isInput = args.is_input === true || args.is_input === "true";
  const keys = args.keystrokes ?? args.keys ?? args.chars ?? (isInput ? args.command : undefined);
  if (typeof keys === "string") return typed(tool, keys, args.keystrokes !== undefined);
  const name = tool.toLowerCase();
  const command = commandOf(args);
  if (command !== undefined && EDITOR_COMMAND.test(command)) {
    return { tool, kind: command === "view" ? "read" : "write", text: argumentsOf(args) };
  }
  if (command !== undefined && SHELL.test(name)) return { tool, kind: kindOfCommand(command), text: command.trim() };
  const kind = args.action === "poll" ? "wait" : KINDS.find(([, names]) => names.test(name))?.[0];
  return { tool, kind: kind ?? "other", text: argumentsOf(args) };
}

/** The calls of agents that write them in their text, where the trajectory lists none. */
export function callsInText(message: string): Call[] {
  const functions = [...message.matchAll(/<function=([\w-]+)>([\s\S]*?)(?:<\/function>|$)/g)];
  if (functions.length > 0) return functions.map(([, tool = "", body = ""]) => callOf(tool, parametersOf(body)));
  const reply = fieldsOf(message.startsWith("{") ? parsed(message) : undefined);
  const calls = listOf(reply.commands).map((command) => callOf("bash_command", command));
  if (reply.task_complete === true) calls.push(callOf("mark_task_complete", {}));
  const fenced = closingFence(message.trimEnd());
  return fenced === undefined ? calls : [callOf("bash", { command: fenced })];
}

/** The command in a fence that ends the message. */
function closingFence(message: string): string | undefined {
  if (!message.endsWith("\n```")) return undefined;
  const opening = /```(?:bash|mswea_bash_command)\n/.exec(message);
  return opening ? message.slice(opening.index + opening[0].length, -"\n```".length) : undefined;
}

function typed(tool: string, keys: string, mayBeCommand: boolean): Call {
  const text = keys.trim();
  if (text === "") return { tool, kind: "wait", text };
  return { tool, kind: mayBeCommand && keys.endsWith("\n") ? kindOfCommand(text) : "keys", text };
}

function kindOfCommand(command: string): Call["kind"] {
  if (SUBMIT.test(command)) return "claim";
  return /^\s*(sleep [\d.]+[smh]?\s*)?$/.test(command) ? "wait" : "command";
}

function commandOf(args: Fields): string | undefined {
  const command = args.command ?? args.cmd ?? args.code ?? args.input;
  if (!Array.isArray(command)) return typeof command === "string" ? command : undefined;
  const words = stringsOf(command);
  return /^-\w*c$/.test(words[1] ?? "") ? words[2] : words.join(" ");
}

function parametersOf(body: string): Fields {
  const parameters = body.matchAll(/<parameter=([\w-]+)>([\s\S]*?)(?:<\/parameter>|$)/g);
  return Object.fromEntries([...parameters].map(([, name, value]) => [name, value]));
}

function argumentsOf(args: Fields): string {
  return Object.values(args)
    .map((value) => stringOf(value) ?? textOfJson(value))
    .join("\n");
}
