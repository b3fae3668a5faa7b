import { hash } from "node:crypto";

/** An indented block as a file's text. Backslashes stay as typed, except that `\${` gives the shell's `${`. */
export function text(template: TemplateStringsArray, ...values: (string | number)[]): string {
  const indent = /^\n */.exec(template.raw[0] ?? "")?.[0] ?? "\n";
  const raw = template.raw.map((part) => part.replaceAll(indent, "\n").replaceAll("\\${", "${"));
  return `${String.raw({ raw }, ...values).trim()}\n`;
}

export function lines(rows: readonly (string | number)[]): string {
  return rows.map((row) => `${row}\n`).join("");
}

/** A condition: the command's output is `expected`, line ends at the end aside. */
export function prints(command: string, expected: string | number): string {
  const quoted = String(expected).replace(/\n+$/, "").replaceAll("'", `'"'"'`);
  return `[ "$(${command})" = '${quoted}' ]`;
}

/** A condition: the file's text is `expected`. */
export function holds(path: string, expected: string | number): string {
  return prints(`cat ${path}`, expected);
}

/** A condition like `prints`, for output too long to spell out. */
export function printsLong(command: string, expected: string): string {
  return prints(`${command} | sha256sum | cut -c1-64`, hash("sha256", expected));
}

/** A command that writes a file, as a person would type it. */
export function writes(path: string, content: string): string {
  return `cat > ${path} <<'END'\n${content}END`;
}
