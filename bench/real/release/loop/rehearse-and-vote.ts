import { mechanism } from "../contract.ts";
import type { Context, Message } from "../contract.ts";

type Setting = "maxChars" | "tries" | "agree" | "temperature" | "timeShare" | "maxKilobytes";
type Ctx = Context<Setting>;

interface Job {
  cwd: string;
  /** The folders that hold the named paths. Each is copied for a rehearsal. */
  roots: string[];
  inputs: string[];
  outputs: string[];
  preview: string;
}

/** What a scratch copy cannot contain is never rehearsed. */
const UNCONTAINED =
  /(?:^|[\s;|&(`])(?:sudo|su|apt|apt-get|pip3?|npm|curl|wget|ssh|kill|pkill|killall|reboot|shutdown|dd|mkfs|mount)(?=\s|$)|\.\.\/|\s\.\.(?:\s|$)|\s~|\$HOME|\s\/\*?(?:\s|$)(?![\d$(])/;
const SYSTEM_FOLDER = /^\/(?:tmp|etc|usr|bin|sbin|lib|var|dev|proc|sys)?$/;

let tried = false;

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const parent = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";
const base = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
const literal = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** Named paths that exist are inputs; those that do not are outputs. */
async function survey(ctx: Ctx): Promise<Job | undefined> {
  const text = ctx.task.instruction;
  if (text.length > ctx.params.maxChars) return undefined;
  const cwd = (await ctx.inspect("pwd")).output.trim();
  if (!cwd.startsWith("/") || SYSTEM_FOLDER.test(cwd)) return undefined;
  const words = text.split(/[\s`'"(),;]+/).map((word) => word.replace(/[.:!?/]+$/, ""));
  let named = words.filter((word) => /^(?:\/[\w.+-]+)+$/.test(word));
  if (named.length === 0)
    named = words
      .filter((word) => /^(?:\.\/)?[\w-]{2,}(?:\/[\w-]+)*\.[a-z]{2,5}$/.test(word))
      .map((word) => `${cwd}/${word.replace(/^\.\//, "")}`);
  const paths = [...new Set(named)];
  if (paths.length === 0 || paths.length > 6) return undefined;

  const job: Job = { cwd, roots: [cwd], inputs: [], outputs: [], preview: "" };
  for (const path of paths) {
    if (!job.roots.some((root) => path === root || path.startsWith(`${root}/`))) {
      const root = SYSTEM_FOLDER.test(parent(path)) ? path : parent(path);
      job.roots.push(root);
    }
    const p = quote(path);
    const seen = await ctx.inspect(
      `if [ -d ${p} ]; then ls -p ${p} | head -n 6; exit 10; elif [ -e ${p} ]; then grep -Iq . ${p} && head -n 2 ${p} | cut -c1-100; exit 11; else exit 12; fi`,
    );
    if (seen.exitCode === 12) job.outputs.push(path);
    else {
      job.inputs.push(path);
      const head = seen.output.trimEnd();
      if (head) job.preview += `${path} ${seen.exitCode === 10 ? "holds" : "begins"}:\n${head}\n\n`;
    }
  }
  if (job.outputs.length === 0) return undefined;
  const size = await ctx.inspect(`du -skc ${job.roots.map(quote).join(" ")} 2>/dev/null | tail -n 1`);
  return parseInt(size.output, 10) <= ctx.params.maxKilobytes ? job : undefined;
}

/** Made-up worked examples: a task, its input's first lines, and a command that reads the input and saves the result. */
const EXAMPLES: [string, string, string][] = [
  ["Save the last 2 lines of /d/log.txt in /d/end.txt.", "boot\nready", "tail -n 2 /d/log.txt > /d/end.txt"],
  ["Put the rows of /d/pets.txt whose second column is at most 7 in /d/young.txt.", "rex 9\ntom 3", "awk '$2 <= 7' /d/pets.txt > /d/young.txt"],
  ["Write the SHA-1 hash of /d/memo.txt to /d/hash.txt.", "call back\nat noon", "sha1sum /d/memo.txt | cut -d' ' -f1 > /d/hash.txt"],
  ["Write how many lines of /d/mail.txt contain hello to /d/n.txt.", "hello you\nbye", "grep -c 'hello' /d/mail.txt > /d/n.txt"],
  ["Store the average of the values in /d/km.txt in /d/mean.txt.", "12\n7", "awk '{s += $1} END {print s / NR}' /d/km.txt > /d/mean.txt"],
  ["Order the lines of /d/towns.txt from Z to A, into /d/list.txt.", "Oslo\nRome", "sort -r /d/towns.txt > /d/list.txt"],
];

/** The examples and the preview take turns, so that the draws do not all share one mistake. */
function question(job: Job, task: string, draw: number): Message[] {
  const previewed = draw % 3 === 2;
  const messages: Message[] = [
    { role: "system", text: "You are a Linux shell expert. Reply with one short bash command that does the task." },
  ];
  for (const [asked, head, command] of EXAMPLES.slice((draw % 2) * 3, (draw % 2) * 3 + 3))
    messages.push(
      { role: "user", text: previewed ? `The input begins:\n${head}\n\n${asked}` : asked },
      { role: "assistant", text: command, calls: [] },
    );
  messages.push({ role: "user", text: previewed ? job.preview + task : task });
  return messages;
}

function commandIn(reply: string): string {
  const text = reply.replace(/<think>[\s\S]*?<\/think>/g, "").trim();
  const code = /```(?:[\w-]*[ \t]*\n)?([\s\S]*?)```/.exec(text)?.[1] ?? /^[A-Z][^`]*`([^`\n]+)`/.exec(text)?.[1] ?? text;
  return code
    .replace(/^`([^`]+)`$/, "$1")
    .split("\n")
    .map((line) => line.replace(/^\s*\$ /, ""))
    .filter((line) => line.trim() !== "" && !line.trim().startsWith("#"))
    .join("\n")
    .trim();
}

/** The command as a script that makes the outputs' folders first. */
function script(job: Job, command: string): string {
  const folders = job.outputs.map(parent).filter((folder) => !job.outputs.includes(folder));
  return `mkdir -p ${[job.cwd, ...folders].map(quote).join(" ")}\ncd ${quote(job.cwd)}\n${command}\n`;
}

/** Runs a command on a scratch copy. Gives a digest of the files that it made, "printed" if it only printed, or nothing. */
async function rehearse(job: Job, command: string, ctx: Ctx): Promise<string | undefined> {
  const task = ctx.task.instruction.replace(/\S*\/\S*/g, " ");
  const mayChange = /\b(?:move|rename|delete|remove|append|in[- ]place|compress)/i.test(task);
  const mayCopy = /\b(?:copy|move|rename|back ?up|duplicate of|link|symlink)\b/i.test(task);
  const mayBeEmpty = /\ban empty\b/i.test(task);
  const made = await ctx.inspect("mktemp -d");
  const dir = made.output.trim();
  if (made.exitCode !== 0 || !/^(?:\/[\w.-]+){2,}$/.test(dir)) return undefined;
  const box = `${dir}/box`;
  const roots = new RegExp(`(?<![\\w./-])(?:${job.roots.map(literal).join("|")})(?![\\w.-])`, "g");
  const path = await ctx.save("rehearsal.sh", script(job, command).replace(roots, (root) => box + root));
  const lines = [`trap ${quote(`rm -rf ${dir}`)} EXIT`];
  for (const root of job.roots)
    lines.push(`mkdir -p ${quote(box + parent(root))}; [ ! -e ${quote(root)} ] || cp -a ${quote(root)} ${quote(box + root)} || exit 1`);
  lines.push(
    `cd ${quote(box + job.cwd)} || exit 1`,
    `(ulimit -f 20000; timeout -k 1 4 bash ${quote(path)}) </dev/null >${dir}/out 2>${dir}/err || exit 1`,
    `[ -s ${dir}/err ] && exit 1`,
  );
  if (!mayChange)
    for (const input of job.inputs) lines.push(`[ ! -f ${quote(input)} ] || cmp -s ${quote(input)} ${quote(box + input)} || exit 1`);
  for (const output of job.outputs) {
    const o = quote(box + output);
    lines.push(`if [ ! -e ${o} ]; then [ -s ${dir}/out ] && exit 20; exit 1; fi`, `if [ -f ${o} ]; then :`);
    if (!mayBeEmpty) lines.push(`grep -q '[^[:space:]]' ${o} || exit 1`);
    if (!mayCopy) for (const input of job.inputs) lines.push(`cmp -s ${quote(input)} ${o} && exit 1`);
    lines.push(
      `printf %s "$(sed ${quote(`s#${box}##g`)} ${o} | tr -d '\\0')" | cksum`,
      `elif ${/\.\w+$/.test(output) ? "true" : "false"}; then exit 1`,
      `else (cd ${o} && find . | sort | cksum); fi`,
    );
  }
  for (const input of job.inputs) lines.push(`[ ! -f ${quote(box + input)} ] || cksum <${quote(box + input)}`);
  // A result that stays the same when the input files are emptied was made up.
  const [first] = job.outputs;
  if (first !== undefined && job.inputs.length > 0 && !mayChange && !mayBeEmpty) {
    const o = quote(box + first);
    lines.push(`if [ -f ${o} ] && [ ! -L ${o} ]; then mv ${o} ${dir}/kept; emptied=`);
    for (const input of job.inputs) {
      const i = quote(box + input);
      lines.push(`if [ -f ${i} ] && [ -s ${i} ]; then rm -f ${i}; : >${i}; emptied=1; fi`);
    }
    lines.push(
      `(ulimit -f 20000; timeout -k 1 4 bash ${quote(path)}) </dev/null >/dev/null 2>&1`,
      `[ -n "$emptied" ] && cmp -s ${o} ${dir}/kept && exit 1`,
      "fi",
    );
  }
  lines.push("exit 0");
  const result = await ctx.inspect(`bash ${quote(await ctx.save("judge.sh", lines.join("\n")))}`, { waitSeconds: 15 });
  if (result.exitCode === 20) return "printed";
  return result.exitCode === 0 ? `digest ${result.output}` : undefined;
}

async function judge(job: Job, command: string, ctx: Ctx): Promise<{ command: string; digest: string } | undefined> {
  if (command === "" || command.length > 600 || UNCONTAINED.test(command)) return undefined;
  // A command that names no input has made its answer up.
  const sources = job.inputs.filter((input) => input !== job.cwd);
  if (sources.length > 0 && !sources.some((input) => command.includes(base(input)))) return undefined;
  let digest = await rehearse(job, command, ctx);
  const [only] = job.outputs;
  if (digest === "printed" && only !== undefined && job.outputs.length === 1) {
    command = `{\n${command}\n} > ${quote(only)}`;
    digest = await rehearse(job, command, ctx);
  }
  return digest === undefined || digest === "printed" ? undefined : { command, digest };
}

export default mechanism("loop", {
  id: "rehearse-and-vote",
  purpose: "On a short task that asks for a new file, rehearses several commands on a copy and runs the one whose result most agree on.",
  order: 10,
  params: {
    maxChars: { value: 600, min: 100, max: 3000 },
    tries: { value: 24, min: 1, max: 40 },
    agree: { value: 3, min: 1, max: 8 },
    temperature: { value: 0.7, min: 0, max: 1 },
    timeShare: { value: 0.5, min: 0.1, max: 0.9 },
    maxKilobytes: { value: 20000, min: 100, max: 200000 },
  },
  hooks: {
    async afterModel({ calls }, ctx) {
      if (tried) return undefined;
      tried = true;
      try {
        const job = await survey(ctx);
        if (job === undefined) return undefined;
        const { params, task } = ctx;
        const deadline = Date.now() + (task.timeoutSeconds * params.timeShare - ctx.seconds) * 1000;
        const verdicts = new Map<string, Awaited<ReturnType<typeof judge>>>();
        const tally = new Map<string, { command: string; votes: number }>();
        let best: { command: string; votes: number } | undefined;
        const own = calls.flatMap((call) => (typeof call.args["command"] === "string" ? [call.args["command"]] : []));
        for (let draw = -1; draw < params.tries && Date.now() < deadline; draw++) {
          let command = own.join("\n").trim();
          if (draw >= 0) {
            const reply = await ctx.ask({ messages: question(job, task.instruction, draw), temperature: params.temperature });
            command = reply === undefined || reply.cut ? "" : commandIn(reply.text);
          }
          if (!verdicts.has(command)) verdicts.set(command, await judge(job, command, ctx));
          const verdict = verdicts.get(command);
          if (verdict === undefined) continue;
          const entry = tally.get(verdict.digest) ?? { command: verdict.command, votes: 0 };
          entry.votes++;
          tally.set(verdict.digest, entry);
          if (best === undefined || entry.votes > best.votes) best = entry;
          const second = [...tally.values()].map(({ votes }) => votes).sort((a, b) => b - a)[1] ?? 0;
          if (best.votes - second >= params.agree) break;
        }
        if (best === undefined || best.votes < Math.min(2, params.agree)) return undefined;
        const run = await ctx.inspect(`bash -c ${quote(script(job, best.command))} </dev/null`);
        if (run.exitCode !== 0) return undefined;
        return { type: "stop", reason: `The output is written, by a command whose result ${best.votes} rehearsals gave: ${best.command}` };
      } catch {
        return undefined;
      }
    },
  },
});
