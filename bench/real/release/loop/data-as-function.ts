import { mechanism } from "../contract.ts";
import type { Context } from "../contract.ts";
import { fenced, quote, wordsOf } from "./shared/attempt-text.ts";
import { show } from "./shared/python-values.ts";
import { callPython } from "./shared/python.ts";

type Ctx = Context<"maxChars" | "maxInput" | "tries" | "lead" | "temperature" | "timeShare">;

/** One way to hand a file to a function. */
interface Form {
  name: string;
  kind: string;
  parse(text: string): unknown;
}

const NOT_DATA = /\.(?:py|sh|js|ts|c|cpp|go|rs|rb|java|gz|tgz|tar|zip|bak)$/;
const OTHER_WORK = /\b(?:function|script|program|move|rename|link|symlink|back ?up|compress|archive|permissions?|executable|owner|run|execute|base-?\d+|hex\w*|hash|checksum|digest|sha-?\d+\w*|md5\w*)\b/i;
/** These need the file's exact text. */
const EXACT = /\b(?:bytes?|characters?|size|words|(?:upper|lower)[- ]?case)\b/i;
const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

let tried = false;

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));
const typed = (text: string): string | number => (/^-?\d+(?:\.\d+)?$/.test(text) && String(Number(text)) === text ? Number(text) : text);
const literal = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

const TEXT: Form = { name: "text", kind: "a string", parse: (text) => text };
const LINES: Form = { name: "lines", kind: "a list of strings", parse: linesOf };

function delimiterOf(text: string): string | undefined {
  const lines = linesOf(text);
  const even = (mark: string): boolean => lines.every((line) => line.includes(mark) && line.split(mark).length === lines[0]?.split(mark).length);
  return lines.length > 1 && !text.includes('"') ? ["\t", ",", ";", "|", ":", " "].find(even) : undefined;
}

function jsonOf(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** The forms that suit a file, the most fitting first. They take turns, so that the draws do not all share one mistake. */
function formsOf(text: string, request: string): Form[] {
  const lines = linesOf(text);
  if (EXACT.test(request)) return [TEXT];
  if (jsonOf(text) !== undefined) return [{ name: "data", kind: "parsed JSON", parse: (other) => jsonOf(other) ?? {} }];
  if (lines.every((line) => typeof typed(line) === "number"))
    return [{ name: "numbers", kind: "a list of numbers", parse: (other) => linesOf(other).map(typed) }];
  if (lines.every((line) => /^[\w.-]+=/.test(line)) && !/\blines?\b/i.test(request)) {
    const parse = (other: string) => Object.fromEntries(linesOf(other).map((line) => [line.split("=")[0], line.slice(line.indexOf("=") + 1)]));
    const settings: Form = { name: "settings", kind: "a dict", parse };
    return [settings, settings, LINES];
  }
  const mark = delimiterOf(text);
  if (mark !== undefined && (mark !== " " || /\b(?:columns?|fields?)\b/i.test(request))) {
    const rows: Form = { name: "rows", kind: "a list of lists", parse: (other) => linesOf(other).map((line) => line.split(mark).map(typed)) };
    return [rows, rows, LINES];
  }
  return [LINES, LINES, TEXT];
}

/** The request as one for a returned value: no paths, and positions given as indices too. */
function posed(task: string, output: string, inputs: [path: string, name: string][]): string {
  const mention = (path: string): string => `[\`'"]?${literal(path)}[\`'"]?`;
  let text = task.replace(new RegExp(`,?\\s+(?:to|in|into|as|at)\\s+(?:(?:the|a|new|file|named|called)\\s+)*${mention(output)}`, "g"), "");
  text = text.replace(new RegExp(mention(output), "g"), "the result");
  for (const [path, name] of inputs) text = text.replace(new RegExp(`(?:the file )?${mention(path)}`, "g"), `\`${name}\``);
  return text
    .replace(/(^|[.!?]\s+)(?:write|save|store|put|leave|record|copy|list)\b/gi, "$1Return")
    .replace(/\b(and|then) (?:write|save|store|put|leave|record)\b/gi, "$1 return")
    .replace(/,? one (?:\w+ )?(?:per|a|to a|on each) line,?/gi, " as a list")
    .replace(/\b(?:column|field|line|row) (?:number )?([1-9]\d*)\b/gi, (all, n: string) => `${all} (index ${Number(n) - 1})`)
    .replace(new RegExp(`\\b(${ORDINALS.join("|")}) (?:column|field|line|row)\\b`, "gi"), (all, n: string) => `${all} (index ${ORDINALS.indexOf(n.toLowerCase())})`)
    .trim();
}

/** Parsed JSON as the interpreter holds it. */
function pythonic(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pythonic);
  return typeof value === "object" && value !== null ? new Map(Object.entries(value).map(([key, held]) => [key, pythonic(held)])) : value;
}

/** The function's result as a file's text, or nothing if it fails or has no plain layout. */
function resultOf(code: string, args: unknown[], delimiter: string): string | undefined {
  try {
    const value: unknown = callPython(code, "solve", args.map(pythonic));
    const rows: unknown[] = Array.isArray(value) ? value : [value];
    return rows.map((row) => (Array.isArray(row) ? row.map(show).join(delimiter) : show(row).replace(/\n+$/, ""))).join("\n").replace(/\n+$/, "");
  } catch {
    return undefined;
  }
}

async function solve(ctx: Ctx): Promise<string | undefined> {
  const { params, task } = ctx;
  const request = task.instruction.replace(/\S*\/\S*/g, " ");
  if (OTHER_WORK.test(request)) return undefined;
  const words = [...new Set(wordsOf(task.instruction))];
  const absolute = words.filter((word) => /^(?:\/[\w.+-]+)+$/.test(word));
  const paths = absolute.length > 0 ? absolute : words.filter((word) => /^[\w-]{2,}(?:\/[\w-]+)*\.[a-z]{2,5}$/.test(word));
  if (paths.length < 2 || paths.length > 3 || paths.some((path) => NOT_DATA.test(path))) return undefined;
  // A plain copy has nothing to compute.
  if (/^\W*(?:copy|duplicate|make a copy of)(?:\s+(?:the|file|to|as|into))*\W*$/i.test(request)) return undefined;
  const inputs: { path: string; text: string }[] = [];
  const missing: string[] = [];
  for (const path of paths) {
    const { text } = await ctx.read(path);
    if (text === undefined) missing.push(path);
    else if (text.trim() === "" || text.length > params.maxInput) return undefined;
    else inputs.push({ path, text });
  }
  const [output] = missing;
  const [first] = inputs;
  if (output === undefined || first === undefined || missing.length > 1) return undefined;
  if ((await ctx.inspect(`[ ! -e ${quote(output)} ]`)).exitCode !== 0 || output.endsWith(".json")) return undefined;
  const changes: ((text: string) => string)[] = [
    (text) => text,
    (text) => text + text,
    (text) => text.replace(/\d/g, (digit) => String((Number(digit) % 9) + 1)),
    () => "",
  ];

  const deadline = Date.now() + (task.timeoutSeconds * params.timeShare - ctx.seconds) * 1000;
  const tally = new Map<string, number>();
  const ranked = () => [...tally].sort((a, b) => b[1] - a[1]);
  const lead = (): number => (ranked()[0]?.[1] ?? 0) - (ranked()[1]?.[1] ?? 0);
  for (let draw = 0; draw < params.tries && lead() < params.lead && Date.now() < deadline; draw++) {
    const given = inputs.map((input, at) => {
      const forms = formsOf(input.text, request);
      const form = forms[draw % forms.length] ?? TEXT;
      return { ...input, form, name: form.name + (inputs.length > 1 ? at + 1 : "") };
    });
    const shown = given.map(({ text, form, name }) => {
      const head = form.name === "data" ? text : `${linesOf(text).slice(0, 3).join("\n")}\n`;
      return `\`${name}\` is ${form.kind}, such as ${JSON.stringify(form.parse(head)).slice(0, 240)}`;
    });
    const wanted = posed(task.instruction, output, given.map(({ path, name }) => [path, name]));
    const signature = `solve(${given.map(({ name }) => name).join(", ")})`;
    const prompt =
      draw % 2 === 0
        ? `${shown.join("\n")}\n\nTask: ${wanted}\n\nWrite the function \`${signature}\` in Python. Reply with the code only, without comments or tests.`
        : `Write a Python function \`${signature}\`. ${wanted}\n${shown.join("\n")}\n\nReply with the code only, without comments or tests.`;
    const reply = await ctx.ask({ messages: [{ role: "user", text: prompt }], temperature: draw === 0 ? 0.2 : params.temperature });
    const code = fenced(reply?.text ?? "");
    const delimiter = delimiterOf(first.text) ?? " ";
    const [result, ...others] = changes.map((change) => resultOf(code, given.map(({ text, form }) => form.parse(change(text))), delimiter));
    if (result === undefined || result.trim() === "" || others.every((other) => other === result)) continue;
    if (inputs.some(({ text }) => text.trim() === result.trim())) continue;
    tally.set(result, (tally.get(result) ?? 0) + 1);
  }
  const [best] = ranked();
  if (best === undefined || lead() < Math.min(2, params.lead)) return undefined;
  if ((await ctx.write(output, `${best[0]}\n`)).error !== undefined) return undefined;
  return `Wrote ${output}, with the result that ${best[1]} drawn functions gave.`;
}

export default mechanism("loop", {
  id: "data-as-function",
  purpose: "Poses a short request to derive a data file as one for a pure Python function, and writes the result that most draws give.",
  order: 7,
  params: {
    maxChars: { value: 500, min: 100, max: 2000 },
    maxInput: { value: 10000, min: 1000, max: 200000 },
    tries: { value: 12, min: 1, max: 40 },
    lead: { value: 3, min: 1, max: 8 },
    temperature: { value: 0.7, min: 0, max: 1 },
    timeShare: { value: 0.35, min: 0.1, max: 0.8 },
  },
  hooks: {
    async afterModel(_turn, ctx) {
      if (tried || ctx.task.instruction.length > ctx.params.maxChars) return undefined;
      tried = true;
      try {
        const reason = await solve(ctx);
        return reason === undefined ? undefined : { type: "stop", reason };
      } catch {
        return undefined;
      }
    },
  },
});
