import { execa } from "execa";
import { packagePath } from "../../kernel/support/package.ts";

/** Runs the built command in a workspace. It never throws for an exit status. */
export function lorimer(dir: string, args: string[], env: Record<string, string> = {}) {
  return execa(process.execPath, [packagePath("dist/cli/main.js"), "-C", dir, ...args], { reject: false, env });
}

export async function lorimerJson(dir: string, args: string[], env: Record<string, string> = {}) {
  const { stdout, stderr, exitCode } = await lorimer(dir, [...args, "--json"], env);
  if (!stdout) throw new Error(`Exit ${exitCode}: ${stderr}`);
  return { ...JSON.parse(stdout), exitCode, stderr };
}
