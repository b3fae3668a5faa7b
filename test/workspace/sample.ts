import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { startModels } from "../../bench/kills/models.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { scratchDir } from "../support/lab.ts";

export const SAMPLE = packagePath("test/fixtures/workspace-1");

export const models = await startModels();
afterAll(() => models.close());

/** A copy of the sample, with its repository unpacked and `models` as its server. */
export function unpacked() {
  const dir = join(scratchDir(), "mon agent é");
  cpSync(SAMPLE, dir, { recursive: true });
  const settings = join(dir, "lorimer.toml");
  writeFileSync(settings, readFileSync(settings, "utf8").replace("MODEL_URL", models.url));
  const cwd = join(dir, "harness");
  execFileSync("git", ["init", "--quiet", "--initial-branch", "main", cwd]);
  execFileSync("git", ["fast-import", "--quiet"], { cwd, input: readFileSync(join(dir, "harness.fast-export")) });
  execFileSync("git", ["reset", "--quiet", "--hard"], { cwd });
  return dir;
}
