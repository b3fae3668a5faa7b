import { mechanism } from "../contract.ts";
import type { Context } from "../contract.ts";
import { fenced, quote, wordsOf } from "./shared/attempt-text.ts";
import { show } from "./shared/python-values.ts";
import { callPython } from "./shared/python.ts";

type Ctx = Context<"maxChars" | "maxInput" | "tries" | "lead" | "temperature" | "timeShare">;
type Form = "text" | "lines" | "line" | "number";

/** Work on a file as a whole, or on something other than its text. */
const OTHER_WORK =
  /\b(?:function|assert|permissions?|mode|chmod|executable|runnable|read-?only|readable|writable|private|owner|rename|move|link|symlink|copy|back ?up|(?:de)?compress\w*|g(?:un)?zip|archive|unpack|extract|run|execute|directory|folder|create|truncate|timestamp)\b|^\W*(?:what|which|how|is|does)\b/i;
const FILE_COMMAND = /^\s*(?:sudo\s+)?(?:chmod|chown|mv|rm|cp|ln|gzip|gunzip|tar|unzip|mkdir|truncate)\b/;
const PART = /\b(?:lines?|rows?|words?|entry|entries|columns?|\w*spaces?|tabs?|digits?|characters?|comments?|duplicates?|header|from|every|each)\b/i;
const ADDS = /\b(?:add(?:s|ing)?|append\w*|prepend\w*|insert\w*|prefix\w*|indent\w*)\b/i;
const REMOVES = /\b(?:remov|delet|drop|strip|eras|trim|dedup|clear|empty|wipe|rid\b)/i;
const RESHAPES = /\b(?:keep|only|join|merge|split|without|unique|put|contents?|newlines?|single|(?:one|own|first|last|top|new) line)\b/i;
const EVERY_LINE = /\b(?:each|every|all(?: of)?(?: the| its)?) (?:lines?|rows?)\b/i;

let tried = false;

const linesOf = (text: string): string[] => text.split("\n");

/** Whether a new text is of the kind that the request asks for. */
function plausible(request: string, before: string, after: string): boolean {
  if (after.trim() === "" || after === before || after.length > before.length * 4 + 200) return false;
  const [old, now] = [linesOf(before), linesOf(after)];
  const quoted = [...request.matchAll(/(?<!\w)(["'`])([^"'`\n]+)\1(?!\w)/g)].map((match) => match[2] ?? "");
  const words = request.replace(/(?<!\w)(["'`])[^"'`\n]+\1(?!\w)/g, "TEXT");
  const [adds, removes] = [ADDS.test(words), REMOVES.test(words)];
  const times = (text: string, part: string): number => text.split(part).length;
  if (adds && removes) return true;
  if (removes) {
    // Giving the lines that were to go, in place of those that stay, is the usual mistake.
    const marks = /\b(?:not|except|but|unless|keep|without)\b|n't/i.test(words) ? [] : quoted.filter((mark) => before.includes(mark));
    return after.length < before.length && marks.every((mark) => times(after, mark) < times(before, mark));
  }
  if (adds && !/^[\d\s.-]+$/.test(before)) {
    if (EVERY_LINE.test(words)) return now.length >= old.length && old.every((line) => now.some((other) => other.includes(line.trim())));
    const kept = /\blines?\b/i.test(words) && !/\b(?:end|start|beginning) of (?:the )?(?:\w+ )?line\b/i.test(words) ? old.every((line) => now.includes(line)) : true;
    return kept && now.length >= old.length && after.length > before.length && (quoted.length !== 1 || after.includes(quoted[0] ?? ""));
  }
  // A replacement neither pads every line nor flattens different lines into one value.
  if (!adds && old.length > 1 && /\b(?:chang|replac|substitut)/i.test(words) && !EVERY_LINE.test(words)) {
    if (old.every((line, at) => now[at] !== line && now[at]?.includes(line))) return false;
    if (now.length > 1 && new Set(now).size === 1 && new Set(old).size > 1) return false;
  }
  return adds || RESHAPES.test(words) || now.length === old.length;
}

/** Whether a function spells out words of the file that the request does not name. */
function copiesData(code: string, request: string, before: string): boolean {
  const body = code.split(/^(?=\S)/m).filter((part) => part.startsWith("def ")).join("");
  const spelled = (body.match(/"[^"\n]*"|'[^'\n]*'/g) ?? []).flatMap((literal): string[] => literal.match(/\w{3,}/g) ?? []);
  const held = new Set(before.match(/\w{3,}/g) ?? []);
  return spelled.some((word) => held.has(word) && !request.toLowerCase().includes(word.toLowerCase()));
}

/** The text that a drawn function leaves, without its final newline. */
function applied(code: string, form: Form, before: string): string | undefined {
  try {
    if (form === "line") return linesOf(before).map((line) => show(callPython(code, "solve", [line])).replace(/\n$/, "")).join("\n");
    const given = form === "lines" ? linesOf(before) : form === "number" ? Number(before) : before;
    const value: unknown = callPython(code, "solve", [given]);
    // A function that returns nothing may have changed its argument.
    const result: unknown = Array.isArray(value) && value.length === 0 ? given : value;
    return (Array.isArray(result) ? result.map((line) => show(line).replace(/\n$/, "")).join("\n") : show(result)).replace(/\n+$/, "");
  } catch {
    return undefined;
  }
}

/** The text that the solver's own command leaves in a copy of the file, if it is a plain edit of that file alone. */
async function rehearsed(ctx: Ctx, command: string, path: string, text: string): Promise<string | undefined> {
  const rest = command.replaceAll(path, "FILE").replace(/'[^'\n]*'|"[^"$`\n]*"/g, "TEXT");
  if (!/^(?:sed|echo|printf|sort) [\w \t>-]*FILE$/.test(rest.trim())) return undefined;
  const copy = await ctx.save("edit-copy.txt", text);
  const script = command.replaceAll(path, copy);
  const run = await ctx.inspect(`cd "$(dirname ${quote(copy)})" && timeout -k 1 4 bash -c ${quote(script)} </dev/null >/dev/null`);
  return run.exitCode === 0 && run.output.trim() === "" ? (await ctx.read(copy)).text?.replace(/\n+$/, "") : undefined;
}

function question(form: Form, request: string, before: string, draw: number): string {
  const head = linesOf(before).slice(0, 3).map((line) => line.slice(0, 80));
  const [kind, sample, result] = {
    text: ["a string", head.join("\n"), "the whole new text"],
    lines: ["a list of strings", head, "the whole new list of lines"],
    line: ["one line, a string", head[0], "the new line"],
    number: ["a number", Number(before), "the new number"],
  }[form];
  // The solver tends to copy a sample into its code, so most draws get none.
  const shown = `\`${form}\` is ${kind}${draw % 4 === 3 ? `, such as ${JSON.stringify(sample)}` : "."}`;
  const wanted = request
    .replaceAll("FILE", form === "line" ? "the text" : `\`${form}\``)
    .replace(/\b(?:line|row|column|field) (?:number )?([1-9]\d*)\b/gi, (all, n: string) => `${all} (index ${Number(n) - 1})`);
  const only = "Reply with the code only, without comments or tests.";
  return draw % 2 === 0
    ? `${shown}\n\nTask: ${wanted}\n\nWrite the function \`solve(${form})\` in Python, which returns ${result}. ${only}`
    : `Write a Python function \`solve(${form})\`. ${wanted} Return ${result}.\n${shown}\n\n${only}`;
}

async function edit(ctx: Ctx, own: string): Promise<string | undefined> {
  const { params, task } = ctx;
  const words = [...new Set(wordsOf(task.instruction.replace(/(["'`])[^"'`\s/][^"'`\n/]*\1/g, (all) => (/\.[a-z]{2,5}.$/.test(all) ? all : " "))))];
  const absolute = words.filter((word) => /^(?:\/[\w.+-]+)+$/.test(word));
  const named = absolute.length > 0 ? absolute : words.filter((word) => /^[\w-]{2,}(?:\/[\w-]+)*\.[a-z]{2,5}$/.test(word));
  const [path] = named;
  if (path === undefined || named.length > 1 || FILE_COMMAND.test(own)) return undefined;
  const request = task.instruction.replaceAll(path, "FILE").replace(/(?:the file )?(["'`]?)FILE\1/g, "FILE").trim();
  if (OTHER_WORK.test(request) || (REMOVES.test(request) && !PART.test(request))) return undefined;
  const { text } = await ctx.read(path);
  if (text === undefined || text.trim() === "" || text.length > params.maxInput || text.includes("\r")) return undefined;
  const before = text.replace(/\n+$/, "");
  const forms: Form[] = /^-?(?:0|[1-9]\d{0,13})$/.test(before)
    ? ["number", "number", "text"]
    : EVERY_LINE.test(request) && !REMOVES.test(request)
      ? ["lines", "line", "text"]
      : /\b(?:lines?|rows?|sort\w*|list)\b/i.test(request)
        ? ["lines", "lines", "text"]
        : ["text", "text", "lines"];

  const tally = new Map<string, number>();
  const vote = (after: string | undefined, weight: number): void => {
    if (after !== undefined && plausible(request, before, after)) tally.set(after, (tally.get(after) ?? 0) + weight);
  };
  const ranked = () => [...tally].sort((a, b) => b[1] - a[1]);
  const lead = (): number => (ranked()[0]?.[1] ?? 0) - (ranked()[1]?.[1] ?? 0);
  const mine = await rehearsed(ctx, own, path, text);
  vote(mine, 2);

  const deadline = Date.now() + (task.timeoutSeconds * params.timeShare - ctx.seconds) * 1000;
  for (let draw = 0; draw < params.tries && lead() < params.lead && Date.now() < deadline; draw++) {
    const form = forms[draw % forms.length] ?? "text";
    const reply = await ctx.ask({
      messages: [{ role: "user", text: question(form, request, before, draw) }],
      temperature: draw === 0 ? 0.2 : params.temperature,
    });
    const code = fenced(reply?.text ?? "");
    if (copiesData(code, request, before)) continue;
    const after = applied(code, form, before);
    // A function that gives the same for another text has typed its result out from the sample.
    if (after !== applied(code, form, form === "number" ? `${before}1` : `${before}\n${before}`) || /\b(?:duplicat|repeat|unique|dedup)/i.test(request)) vote(after, 1);
  }
  const [best] = ranked();
  if (best === undefined || lead() < Math.min(2, params.lead) || (best[0] === mine && best[1] <= 2)) return undefined;
  if ((await ctx.write(path, best[0] + (text.endsWith("\n") ? "\n" : ""))).error !== undefined) return undefined;
  return `Edited ${path}, to the text that had ${best[1]} votes.`;
}

export default mechanism("loop", {
  id: "edit-as-function",
  purpose: "Poses a short request to edit one text file as one for a pure Python function, and writes back the text that most draws give.",
  order: 6,
  params: {
    maxChars: { value: 400, min: 100, max: 2000 },
    maxInput: { value: 10000, min: 1000, max: 200000 },
    tries: { value: 14, min: 1, max: 40 },
    lead: { value: 3, min: 1, max: 8 },
    temperature: { value: 0.7, min: 0, max: 1 },
    timeShare: { value: 0.3, min: 0.1, max: 0.8 },
  },
  hooks: {
    async afterModel({ calls }, ctx) {
      if (tried || ctx.task.instruction.length > ctx.params.maxChars) return undefined;
      tried = true;
      try {
        const own = calls.flatMap(({ args }) => (typeof args["command"] === "string" ? [args["command"]] : []));
        const reason = await edit(ctx, own.join("\n").trim());
        return reason === undefined ? undefined : { type: "stop", reason };
      } catch {
        return undefined;
      }
    },
  },
});
