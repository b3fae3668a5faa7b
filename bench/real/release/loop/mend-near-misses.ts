import { mechanism } from "../contract.ts";
import type { Context } from "../contract.ts";

type Ctx = Context<"maxChars" | "tries" | "patience" | "enough" | "searchSeconds" | "timeShare">;

/** A program that meets the stated examples. */
interface Fit {
  source: string;
  edits: number;
  /** What it gave for varied arguments; "!" where it raised. */
  probes: string[];
}

interface Report {
  source: string;
  /** Whether a wrong program is unlikely to meet the examples by luck. */
  telling: boolean;
  examples: number;
  fits: Fit[];
}

const WRAPPERS = /^(?:set|frozenset|sorted|list|tuple|dict|str|int|float|bool|len|abs|round|all|any|isinstance|repr|sum|not|assert|print)$/;

let tried = false;

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The first fenced block that defines something, or else the reply up to a stray fence. */
function codeIn(reply: string): string {
  const parts = reply.replace(/<think>[\s\S]*?<\/think>/g, "").split(/^[ \t]*```.*$/m);
  const part = parts.find((text) => /^(?:def|class) /m.test(text)) ?? "";
  return part.slice(Math.max(0, part.search(/^(?:def |class |import |from \S+ import |@|\w+ = )/m)));
}

function examplesIn(text: string): string[] {
  return text.split("\n").flatMap((line) => {
    const asserted = line.split(/\bassert\b\s*/).slice(1);
    if (asserted.length > 0) return asserted;
    const told = /\b([A-Za-z_]\w*\(.*\))`?\s*(?:==|->|=>|(?:should |must )?(?:returns?|gives?|equals?|be))\s*`?(.+)/.exec(line);
    return told ? [`${told[1]} == ${told[2]}`] : [];
  });
}

function nameIn(text: string, examples: string[]): string {
  const called = [...examples.join("\n").matchAll(/(?<![\w.])([A-Za-z_]\w*)\s*\(/g)].map((match) => match[1] ?? "");
  return (
    called.find((name) => !WRAPPERS.test(name)) ??
    /(?:function|named|called|name it|call it)\s+`([A-Za-z_]\w*)[`(]/.exec(text)?.[1] ??
    /\b([A-Za-z]\w*_\w+)\(/.exec(text)?.[1] ??
    ""
  );
}

/** Each draw votes for the behaviours of its fits. Edits, constant results and errors weaken a vote. */
function leader(reports: Report[]): { fit: Fit; score: number } | undefined {
  const groups = new Map<string, { fit: Fit; score: number }>();
  for (const { fits, telling } of reports) {
    const behaviours = new Map(fits.map((fit) => [fit.probes.join("\n"), fit]));
    for (const [key, fit] of behaviours) {
      const answers = fit.probes.filter((probe) => probe !== "!");
      const varies = fit.probes.length === 0 || new Set(answers).size > 1;
      if (!varies && fit.edits > 0) continue;
      const trust = fit.edits === 0 ? 1 : (telling ? 0.7 : 0.12) / fit.edits / Math.sqrt(behaviours.size);
      const sound = 1 - (0.3 * (fit.probes.length - answers.length)) / Math.max(1, fit.probes.length);
      const group = groups.get(key) ?? { fit, score: 0 };
      group.score += trust * sound * (varies ? 1 : 0.3);
      if (fit.edits < group.fit.edits) group.fit = fit;
      groups.set(key, group);
    }
  }
  return [...groups.values()].sort((a, b) => b.score - a.score)[0];
}

async function solve(ctx: Ctx): Promise<string | undefined> {
  const { params, task } = ctx;
  const text = task.instruction.replace(/https?:\/\/\S+/g, "");
  const words = text.split(/[\s`'"(),;]+/).map((word) => word.replace(/[.:!?/]+$/, ""));
  const files = [...new Set(words.filter((word) => /^[\w./-]*\w\.py$/.test(word)))];
  const file = files.find((word) => word.startsWith("/")) ?? files[0];
  const examples = examplesIn(text);
  if (file === undefined || new Set(files.map((word) => word.split("/").pop())).size > 1) return undefined;
  if (examples.length === 0 && !/\bfunction\b/i.test(text)) return undefined;
  const [cwd = "", python = ""] = (await ctx.inspect("pwd; command -v python3 || command -v python")).output.trim().split(/\r?\n/);
  if (!python.startsWith("/")) return undefined;
  const folder = words.find((word) => /^(?:\/[\w-]+)+$/.test(word)) ?? cwd;
  const path = file.startsWith("/") ? file : `${file.includes("/") ? cwd : folder}/${file}`;
  const before = (await ctx.read(path)).text ?? "";
  const fresh = before.trim() === "";
  if (before.length > 2000 || (!fresh && examples.length === 0)) return undefined;
  const script = await ctx.save("mend-draw.py", ctx.files["scripts/mend-draw.txt"] ?? "");
  const name = nameIn(text, examples);

  const shown = fresh ? "" : `The file now holds:\n\`\`\`python\n${before}\n\`\`\`\n\n`;
  const called = name === "" ? "the function" : `the function \`${name}\``;
  // Without the sentences about where the file goes, which the harness takes care of.
  const bare = text
    .split("\n")
    .map((line) => line.split(/(?<=[.!?])\s+/).filter((part) => !part.includes(file) || /\bfunction\b|\(/.test(part)).join(" "))
    .join("\n")
    .trim();
  const wordings = [
    `${bare}\n\nWrite ${called} in Python. Reply with the code only, without comments or tests.`,
    `You are an expert Python programmer. Here is your task:\n${bare}\n\nGive ${called} in one \`\`\`python block, and nothing after it.`,
    `${bare}\n\nWrite ${called} in plain Python, step by step, so that it is right for any input. Reply with the code only, without comments or tests.`,
  ];

  const deadline = Date.now() + (task.timeoutSeconds * params.timeShare - ctx.seconds) * 1000;
  const seen = new Map<string, Report | undefined>([["", undefined]]);
  const reports: Report[] = [];
  let last = params.tries;
  for (let draw = 0; draw < last && Date.now() < deadline; draw++) {
    const reply = await ctx.ask({
      messages: [{ role: "user", text: shown + (wordings[draw % wordings.length] ?? text) }],
      temperature: draw === 0 ? 0.2 : draw < 9 ? 0.8 : 1,
    });
    const code = codeIn(reply?.text ?? "").trim();
    if (!seen.has(code)) {
      const job = { code, before, name, examples, folder: path.replace(/\/[^/]*$/, ""), seconds: params.searchSeconds };
      const saved = await ctx.save("mend-draw.json", JSON.stringify(job));
      const run = await ctx.inspect(
        `d=$(mktemp -d) && cd "$d" && (ulimit -v 1000000; timeout -k 1 15 ${quote(python)} -B ${quote(script)} ${quote(saved)} </dev/null 2>&1 | tail -n 1); rm -rf "$d"`,
      );
      try {
        const value = JSON.parse(run.output) as Report;
        seen.set(code, Array.isArray(value.fits) ? value : undefined);
      } catch {
        seen.set(code, undefined);
      }
    }
    const report = seen.get(code);
    if (report === undefined) continue;
    reports.push(report);
    const score = leader(reports)?.score ?? 0;
    if (report.examples === 0 || score >= params.enough) break;
    if (score >= 0.9) last = Math.min(last, draw + 1 + params.patience);
  }
  const best = leader(reports)?.fit;
  const source = best?.source ?? (fresh ? reports[0]?.source : undefined);
  if (source === undefined || (await ctx.write(path, source)).error !== undefined) return undefined;
  return best ? `Wrote ${path}, which meets any stated examples after ${best.edits} edits.` : `Wrote ${path}, but no draw or repair met the stated examples.`;
}

export default mechanism("loop", {
  id: "mend-near-misses",
  purpose: "On a short request for a Python function, draws solutions, repairs near misses by small edits, writes the one most agree on, and stops.",
  order: 3,
  params: {
    maxChars: { value: 1500, min: 100, max: 5000 },
    tries: { value: 30, min: 1, max: 80 },
    patience: { value: 10, min: 0, max: 40 },
    enough: { value: 2.4, min: 0.5, max: 8 },
    searchSeconds: { value: 1.5, min: 0.2, max: 6 },
    timeShare: { value: 0.6, min: 0.1, max: 0.8 },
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
