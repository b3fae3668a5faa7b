import { posix } from "node:path";
import { type Command, defineCommand } from "just-bash";

type Context = Parameters<Parameters<typeof defineCommand>[1]>[1];

const SPECIAL = /^[|.*+?$(){}]$/;

/** Commands whose common uses just-bash gets wrong. Most are given arguments that mean the same, and that it gets right. */
export const MENDED: Command[] = [mending("awk", awkArguments), mending("xargs", xargsArguments), archiveCopy()];

function mending(name: string, mend: (args: string[], context: Context) => string[] | Promise<string[]>): Command {
  const command = defineCommand(name, async (args, context) => {
    if (!context.origCommand) throw new Error(`just-bash has no ${name}`);
    return context.origCommand(await mend([...args], context));
  });
  // It handles a model's text, so it stays behind just-bash's guards.
  return { ...command, trusted: false };
}

/** just-bash has no `cp -a`, and its `cp -r` follows links and drops modes. */
function archiveCopy(): Command {
  const command = defineCommand("cp", async (args, { fs, cwd, origCommand }) => {
    if (!origCommand) throw new Error("just-bash has no cp");
    const [option, source = "", target = ""] = args;
    if (option !== "-a" || args.length !== 3) return origCommand(args);
    const [from, named] = [fs.resolvePath(cwd, source), fs.resolvePath(cwd, target)];
    const isInto = (await fs.exists(named)) && (await fs.stat(named)).isDirectory;
    const to = isInto ? posix.join(named, posix.basename(source)) : named;
    if (!(await fs.exists(from)) || `${to}/`.startsWith(posix.join(from, "/")))
      return origCommand(["-r", source, target]);
    await copyTree(fs, from, to);
    return { stdout: "", stderr: "", exitCode: 0 };
  });
  return { ...command, trusted: false };
}

async function copyTree(fs: Context["fs"], from: string, to: string): Promise<void> {
  const { isSymbolicLink, isDirectory, mode } = await fs.lstat(from);
  if (isSymbolicLink) {
    await fs.rm(to, { force: true });
    return fs.symlink(await fs.readlink(from), to);
  }
  if (isDirectory) {
    await fs.mkdir(to, { recursive: true });
    for (const name of await fs.readdir(from)) await copyTree(fs, posix.join(from, name), posix.join(to, name));
  } else await fs.writeFile(to, await fs.readFileBuffer(from));
  await fs.chmod(to, mode);
}

/** For `-f FILE`, and a separator such as `|` or `.`. */
async function awkArguments(rest: string[], { fs, cwd }: Context): Promise<string[]> {
  const options: string[] = [];
  const programs: string[] = [];
  while (/^-[Ffv]/.test(rest[0] ?? "")) {
    const [option, value] = takeOption(rest);
    if (option === "-f") programs.push(await fs.readFile(fs.resolvePath(cwd, value)));
    else options.push(option, option === "-F" && SPECIAL.test(value) ? `[${value}]` : value);
  }
  const program = programs.length > 0 ? programs.join("\n") : rest.shift();
  const mended = program?.replace(/(\bFS\s*=\s*")([|.*+?$(){}])"/g, '$1[$2]"');
  return [...options, ...(mended === undefined ? [] : [mended]), ...rest];
}

/** For a value that is joined to its option, as in `-n1` and `-I{}`. */
function xargsArguments(rest: string[]): string[] {
  const options: string[] = [];
  while (rest[0]?.startsWith("-")) options.push(...(/^-[IPdn]/.test(rest[0]) ? takeOption(rest) : rest.splice(0, 1)));
  return [...options, ...rest];
}

function takeOption(rest: string[]): [option: string, value: string] {
  const word = rest.shift() ?? "";
  return [word.slice(0, 2), word.slice(2) || (rest.shift() ?? "")];
}
