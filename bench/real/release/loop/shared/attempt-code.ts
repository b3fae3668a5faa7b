import type { Context } from "../../contract.ts";
import { problemOf, promptFor } from "./attempt-prompts.ts";
import { fenced, quote, withoutLinks, wordsOf } from "./attempt-text.ts";
import type { Budget } from "./attempt-text.ts";

interface Checked {
  source: string;
  held: number;
  of: number;
  /** What the function gave for varied arguments; "!" where it raised. */
  probes: string[];
}

const WRAPPERS = /^(?:set|frozenset|sorted|list|tuple|dict|str|int|float|bool|len|abs|round|all|any|isinstance|repr|sum|not|assert|print)$/;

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

/** Prefers attempts that others agree with, that depend on their arguments, and that do not raise. */
function bestOf(held: Checked[]): { best: Checked; votes: number } | undefined {
  const scored = held.map((best) => {
    const votes = held.filter((other) => other.probes.join() === best.probes.join()).length;
    const answers = best.probes.filter((probe) => probe !== "!");
    const varies = best.probes.length === 0 || new Set(answers).size > 1;
    return { best, votes: varies ? votes : votes / 5, score: (varies ? 100 : 0) + votes + answers.length / (best.probes.length + 1) };
  });
  return scored.sort((a, b) => b.score - a.score)[0];
}

/** If the task asks for a Python function in a named file, draws versions of it and writes the best. Says what it did. */
export async function attemptCode(ctx: Context, cwd: string, budget: Budget): Promise<string | undefined> {
  const text = withoutLinks(ctx.task.instruction);
  const words = wordsOf(text);
  const files = [...new Set(words.filter((word) => /^[\w./-]*\w\.py$/.test(word)))];
  const file = files.find((word) => word.startsWith("/")) ?? files[0];
  const examples = examplesIn(text);
  if (file === undefined || new Set(files.map((word) => word.split("/").pop())).size > 1) return undefined;
  if (examples.length === 0 && !/\bfunction\b/i.test(text)) return undefined;
  const folder = words.find((word) => /^(?:\/[\w-]+)+$/.test(word)) ?? cwd;
  const path = file.startsWith("/") ? file : `${file.includes("/") ? cwd : folder}/${file}`;
  const before = (await ctx.read(path)).text ?? "";
  if (before.length > 2000 || (before.trim() !== "" && examples.length === 0)) return undefined;
  const python = (await ctx.inspect("command -v python3 || command -v python")).output.trim();
  if (!python.startsWith("/")) return undefined;
  const checker = await ctx.save("check-attempt.py", ctx.files["scripts/check-attempt.txt"] ?? "");
  const name = nameIn(text, examples);

  const shown = before.trim() === "" ? "" : `The file now holds:\n\`\`\`python\n${before}\n\`\`\`\n\n`;
  // Without the sentences about where the file goes, which the harness takes care of.
  const bare = text
    .split("\n")
    .map((line) => line.split(/(?<=[.!?])\s+/).filter((part) => !part.includes(file) || /\bfunction\b|\(/.test(part)).join(" "))
    .join("\n")
    .trim();
  const problem = problemOf(bare, name, examples);

  const held: Checked[] = [];
  let nearest: Checked | undefined;
  const seen = new Map<string, Checked | undefined>();
  let firstHeld = Infinity;
  for (let draw = 0; draw < budget.tries && draw < firstHeld + 18 && Date.now() < budget.deadline; draw++) {
    const reply = await ctx.ask({
      messages: promptFor(problem, shown, draw),
      temperature: draw === 0 ? 0.2 : draw < 9 ? budget.temperature : 1,
    });
    const code = fenced(reply?.text ?? "");
    if (!seen.has(code)) {
      const job = await ctx.save("attempt.json", JSON.stringify({ code, before, name, examples, folder: path.replace(/\/[^/]*$/, "") }));
      const run = await ctx.inspect(
        `d=$(mktemp -d) && cd "$d" && (ulimit -v 2000000; timeout -k 1 12 ${quote(python)} -B ${quote(checker)} ${quote(job)} </dev/null 2>&1 | tail -n 1); rm -rf "$d"`,
      );
      try {
        const value = JSON.parse(run.output) as Checked;
        seen.set(code, typeof value.source === "string" ? value : undefined);
      } catch {
        seen.set(code, undefined);
      }
    }
    const checked = seen.get(code);
    if (checked === undefined) continue;
    if (nearest === undefined || checked.held > nearest.held) nearest = checked;
    if (checked.held < checked.of) continue;
    held.push(checked);
    firstHeld = Math.min(firstHeld, draw);
    if (checked.of === 0 || (bestOf(held)?.votes ?? 0) >= budget.agree) break;
  }
  const kept = bestOf(held)?.best ?? (before.trim() === "" ? nearest : undefined);
  if (kept === undefined || (await ctx.write(path, kept.source)).error !== undefined) return undefined;
  return `Wrote ${path}, for which ${kept.held} of ${kept.of} stated examples hold.`;
}
