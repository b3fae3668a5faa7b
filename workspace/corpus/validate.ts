import { join } from "node:path";
import { stateDirOf } from "../../corpus/state.ts";
import type { Validator } from "../../corpus/validate/validate.ts";
import { modelFor, type Overrides } from "../config.ts";
import { withLab } from "../lab.ts";
import { ensureWorkspace, isWorkspace, openWorkspace, type Workspace } from "../workspace.ts";

/**
 * The workspace whose settings and budget apply to work on a corpus. Where `dir` is none, the corpus keeps one in its
 * own state, and nothing is left in `dir`.
 */
export async function corpusWorkspace(corpus: string, dir: string, overrides: Overrides): Promise<Workspace> {
  const home = isWorkspace(dir) || dir !== "." ? dir : join(stateDirOf(corpus), "workspace");
  await ensureWorkspace(home);
  const workspace = await openWorkspace(home, overrides);
  // No solver acts here, so it needs no key. Damaged solutions stay out of the trials that are mined and reported.
  const config = { ...workspace.config, writer: modelFor(workspace.config, "writer"), solver: undefined };
  return { ...workspace, config, trialsDir: join(workspace.stateDir, "validation") };
}

export function withValidator<T>(
  workspace: Workspace,
  corpus: string,
  attempts: number,
  work: (validator: Validator) => Promise<T>,
): Promise<T> {
  const { concurrency, sandbox, reward } = workspace.config;
  return withLab(workspace, { tasks: [] }, (lab) =>
    work({ lab, corpus, attempts, concurrency, settings: [sandbox === "container", reward] }),
  );
}
