import type { Context, Message } from "../../contract.ts";
import { fenced, quote, wordsOf } from "./attempt-text.ts";
import type { Budget } from "./attempt-text.ts";

/** By path: its kind and mode, and a file's checksum. */
type Tree = Map<string, { kind: string; sum?: string }>;

const CHANGES =
  /\b(?:append|add|insert|prepend|put|copy|duplicate|move|rename|delete|remove|erase|clear|empty|truncate|replace|change|substitute|swap|update|set|make|give|sort|convert|strip|turn|edit|compress|extract|unpack|rid)\b/i;
/** What a scratch copy cannot contain is never tried. */
const UNCONTAINED = /\b(?:sudo|su|apt|apt-get|pip3?|npm|curl|wget|ssh|kill|pkill|killall|reboot|shutdown|dd|mkfs|mount)(?=\s|$)|\.\.(?:[/\s]|$)|\s~|\$HOME/;
const LIST = `find . -mindepth 1 -exec stat -c 'K|%F %a|%n' {} + ; find . -type f -exec md5sum {} +`;

/** Made-up worked examples. The two halves take turns, so that the draws do not all share one mistake. */
const EXAMPLES: [string, string][] = [
  ["Move all .csv files in /d/in into the folder /d/out.", "mv /d/in/*.csv /d/out/"],
  ['In /d/memo.txt, change every "cat" to "dog".', "sed -i 's/cat/dog/g' /d/memo.txt"],
  ["Let only its owner read and write /d/key.", "chmod 600 /d/key"],
  ["Delete the .old files in /d/cache.", "rm /d/cache/*.old"],
  ["Add a last line saying bye to /d/mail.txt.", "echo 'bye' >> /d/mail.txt"],
  ['Remove the lines that contain "draft" from /d/plan.txt.', "sed -i '/draft/d' /d/plan.txt"],
  ["Put a copy of /d/a.ini in the folder /d/safe.", "cp /d/a.ini /d/safe/"],
];

function question(task: string, preview: string, draw: number): Message[] {
  const messages: Message[] = [{ role: "system", text: "You are a Linux shell expert. Reply with one short bash command that does the task." }];
  for (const [asked, command] of draw % 2 === 0 ? EXAMPLES.slice(0, 3) : EXAMPLES.slice(3))
    messages.push({ role: "user", text: asked }, { role: "assistant", text: command, calls: [] });
  return [...messages, { role: "user", text: draw % 3 === 2 ? preview + task : task }];
}

function treeOf(listing: string, cwd: string): Tree {
  const tree: Tree = new Map();
  for (const line of listing.split("\n")) {
    const kind = /^K\|([^|]*)\|\.(\/.*)$/.exec(line);
    if (kind) tree.set(cwd + kind[2], { kind: (kind[1] ?? "").replace("empty ", "") });
    const sum = /^([0-9a-f]{32}) {2}\.(\/.*)$/.exec(line);
    const entry = sum ? tree.get(cwd + sum[2]) : undefined;
    if (entry) entry.sum = sum?.[1] ?? "";
  }
  return tree;
}

/** A digest of the change, if there is one and it is of the kind that the request asks for. */
function effect(before: Tree, after: Tree, named: string[], request: string, lostLines: boolean): string | undefined {
  const changed = [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path)))
    .sort();
  if (changed.length === 0 || !changed.every((path) => named.some((name) => path.startsWith(name)))) return undefined;
  const sums = (tree: Tree): string[] => [...tree.values()].flatMap(({ sum }) => sum ?? []).sort();
  const verb = CHANGES.exec(request)?.[0].toLowerCase() ?? "";
  const onLines = /\b(?:lines?|words?|contents?|text)\b/i.test(request);
  if (/^(?:append|add|insert|prepend)$/.test(verb) && (lostLines || changed.some((path) => !after.has(path)))) return undefined;
  if (!onLines) {
    if (verb === "copy" && (changed.some((path) => !after.has(path)) || sums(after).some((sum) => !sums(before).includes(sum)))) return undefined;
    if (/^(?:move|rename)$/.test(verb) && sums(before).join() !== sums(after).join()) return undefined;
    const endings = [...request.matchAll(/(?:^|[\s*`'"])(\.\w{1,6})\b/g)].map((match) => match[1] ?? "");
    const selects = endings.length > 0 && /^(?:copy|move|delete|remove)$/.test(verb) && !/\b(?:not|except|but|other|keep|leave)\b/i.test(request);
    const files = changed.filter((path) => (before.get(path) ?? after.get(path))?.sum !== undefined);
    if (selects && !files.every((path) => endings.some((ending) => path.endsWith(ending)))) return undefined;
  }
  return JSON.stringify(changed.map((path) => [path, after.get(path)]));
}

/** If the task asks to change paths that all exist, tries commands on a copy and runs the one whose effect most share. */
export async function attemptChange(ctx: Context, cwd: string, own: string, budget: Budget): Promise<string | undefined> {
  const task = ctx.task.instruction;
  const request = task.replace(/\S*\/\S*/g, " ");
  if (!CHANGES.test(request) || !/^(?:\/[\w.-]+)+$/.test(cwd) || /^\/(?:tmp|etc|usr|var)$/.test(cwd)) return undefined;
  const words = wordsOf(task);
  const absolute = words.filter((word) => /^(?:\/[\w.+-]+)+$/.test(word));
  const relative = words.filter((word) => /^[\w-]{2,}(?:\/[\w-]+)*\.[a-z]{2,5}$/.test(word)).map((word) => `${cwd}/${word}`);
  const named = [...new Set(absolute.length > 0 ? absolute : relative)];
  if (named.length === 0) return undefined;
  const small = await ctx.inspect(`[ "$(find . | head -n 201 | wc -l)" -le 200 ] && [ "$(du -sk . | cut -f1)" -le 20000 ] && { ${LIST}; }`);
  if (small.exitCode !== 0) return undefined;
  const before = treeOf(small.output, cwd);
  if (!named.every((path) => path === cwd || before.has(path))) return undefined;
  const files = named.filter((path) => before.get(path)?.sum !== undefined);
  let preview = "";
  for (const path of files.slice(0, 2)) {
    const head = (await ctx.read(path)).text?.split("\n").slice(0, 4).join("\n").slice(0, 240).trim();
    if (head) preview += `${path} begins:\n${head}\n\n`;
  }

  const root = new RegExp(`(?<![\\w./-])${cwd.replaceAll(".", "\\.")}(?![\\w.-])`, "g");
  const box = `${await ctx.save("attempt-copy", "")}.d`;
  const attempt = async (command: string): Promise<string | undefined> => {
    if (command === "" || command.length > 500 || UNCONTAINED.test(command)) return undefined;
    const elsewhere = command.replace(root, "ROOT").replace(/\/dev\/null|'\/[^']*\/[^'/]*'/g, "");
    if (/(?:^|[\s>=])["']?\//.test(elsewhere)) return undefined;
    const script = await ctx.save("attempt.sh", command.replace(root, box));
    const run = await ctx.inspect(
      [
        `rm -rf ${quote(box)} && cp -a ${quote(`${cwd}/.`)} ${quote(box)} && cd ${quote(box)} || exit 1`,
        `errors=$( (ulimit -f 20000; timeout -k 1 4 bash ${quote(script)}) 2>&1 >/dev/null </dev/null) && [ -z "$errors" ] || exit 1`,
        ...files.map((path) => `grep -qsvxFf ${quote(box + path.slice(cwd.length))} ${quote(path)} && echo LOST`),
        LIST,
        "exit 0",
      ].join("\n"),
    );
    return run.exitCode === 0 ? effect(before, treeOf(run.output, cwd), named, request, /^LOST$/m.test(run.output)) : undefined;
  };

  const seen = new Map<string, string | undefined>();
  const tally = new Map<string, { command: string; votes: number }>();
  const ranked = () => [...tally.values()].sort((a, b) => b.votes - a.votes);
  for (let draw = -1; draw < budget.tries && Date.now() < budget.deadline; draw++) {
    let command = own;
    if (draw >= 0) {
      const reply = await ctx.ask({ messages: question(task, preview, draw), temperature: budget.temperature });
      command = reply === undefined || reply.cut ? "" : fenced(reply.text).trim().replace(/^\$ /, "").replace(/^`([^`]+)`$/, "$1");
    }
    if (!seen.has(command)) seen.set(command, await attempt(command));
    const digest = seen.get(command);
    if (digest === undefined) continue;
    const entry = tally.get(digest) ?? { command, votes: 0 };
    entry.votes += draw < 0 ? 2 : 1;
    tally.set(digest, entry);
    const [first, second] = ranked();
    if ((first?.votes ?? 0) - (second?.votes ?? 0) >= budget.agree) break;
  }
  await ctx.inspect(`rm -rf ${quote(box)}`);
  const [best] = ranked();
  if (best === undefined || best.votes < Math.min(2, budget.agree)) return undefined;
  const run = await ctx.inspect(`bash -c ${quote(best.command)} </dev/null`);
  return run.exitCode === 0 ? `Ran once, with ${best.votes} votes for its effect: ${best.command}` : undefined;
}
