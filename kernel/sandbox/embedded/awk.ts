import { type Command, defineCommand } from "just-bash";

const SPECIAL = /^[|.*+?$(){}]$/;

/** Mends two common uses that just-bash's awk gets wrong: `-f FILE`, and a separator such as `|` or `.`. */
export const awk: Command = {
  ...defineCommand("awk", async (args, { fs, cwd, origCommand }) => {
    const rest = [...args];
    const options: string[] = [];
    const programs: string[] = [];
    while (/^-[Ffv]/.test(rest[0] ?? "")) {
      const option = rest.shift() ?? "";
      const value = option.slice(2) || (rest.shift() ?? "");
      if (option[1] === "f") programs.push(await fs.readFile(fs.resolvePath(cwd, value)));
      else options.push(option.slice(0, 2), option[1] === "F" && SPECIAL.test(value) ? `[${value}]` : value);
    }
    const program = programs.length > 0 ? programs.join("\n") : rest.shift();
    const mended = program?.replace(/(\bFS\s*=\s*")([|.*+?$(){}])"/g, '$1[$2]"');
    if (!origCommand) throw new Error("just-bash has no awk");
    return origCommand([...options, ...(mended === undefined ? [] : [mended]), ...rest]);
  }),
  // It handles a model's program, so it stays behind just-bash's guards.
  trusted: false,
};
