import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { NO_ACCESS } from "../../adapters/confine/access.ts";
import { ASK, type Exit, withEnclosure } from "../../adapters/confine/run.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { applyEdits, editBetween, readHarness } from "../../kernel/harness/harness.ts";
import { InputError, StoppedError } from "../../kernel/support/errors.ts";
import { readJson, readText, writeJson, writeText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { renderPrompt } from "../../kernel/support/package.ts";
import { openBrief, type Stopped } from "./brief.ts";
import { answerAt, layDesk, moduleIn } from "./desk.ts";
import { type Brief, type Proposer, signed } from "./proposer.ts";
import type { Reader } from "./reader.ts";

const TIMEOUT_MINUTES = 60;
const GRANTS = "It gets only the variables and files that you name with --proposer-env and --proposer-read.";

const answerSchema = z.object({
  format: z.literal(1),
  proposal: z.object({ title: z.string(), rationale: z.string(), edit: z.record(z.string(), z.string().nullable()) }),
  tasksRead: z.array(z.string()).optional(),
});

/**
 * The user's own coding agent. `command` runs in a shell, confined to a scratch folder that holds the module, its desk and `BRIEF.md`,
 * with the brief on its standard input too. Answers are kept in `answersDir`, so that a resumed round does not pay twice.
 */
export function commandProposer(command: string, answersDir?: string): Proposer {
  async function write(brief: Brief, stopped?: Stopped): Promise<Proposal | undefined> {
    const { text: briefText, reader } = openBrief(brief, stopped);
    const text = renderPrompt("evolve/propose/prompts/command.md", { module: brief.module, brief: briefText });
    const path = answersDir && join(answersDir, `${hashOf(command, text, brief.round)}.json`);
    const kept = path && existsSync(path) ? readJson(path, answerSchema) : undefined;
    const proposal = kept?.proposal ?? (await runAgent(command, text, brief, reader, stopped));
    const tasksRead = kept?.tasksRead ?? reader?.tasksRead ?? [];
    if (path && !kept) writeJson(path, { format: 1, proposal, tasksRead });
    return Object.keys(proposal.edit).length > 0 ? signed(brief, "command", tasksRead, proposal) : undefined;
  }
  return {
    name: "command",
    propose: async (brief) => [await write(brief)].filter((proposal) => proposal !== undefined),
    repair: (brief, proposal, reasons) => write(brief, { proposal, reasons }),
  };
}

function runAgent(
  command: string,
  text: string,
  brief: Brief,
  reader?: Reader,
  stopped?: Stopped,
): Promise<Pick<Proposal, "title" | "rationale" | "edit">> {
  return withEnclosure(command, brief.access ?? NO_ACCESS, async ({ dir, run }) => {
    const { files } = moduleIn(applyEdits(brief.harness, stopped?.proposal.edit ?? {}), brief);
    for (const [path, source] of Object.entries({ ...files, "BRIEF.md": text })) writeText(join(dir, path), source);
    layDesk(dir, ASK, brief, reader);
    requireSuccess(await run(text, TIMEOUT_MINUTES, (question) => answerAt(brief, reader, question)));
    // Files written for other modules stay in the edit, so that the static gate can say why it is stopped.
    const edit = editBetween(moduleIn(brief.harness, brief), readHarness(dir));
    const notes = join(dir, "PROPOSAL.md");
    const [title, ...rest] = (existsSync(notes) ? readText(notes).trim() : "").split("\n");
    return {
      title: title?.replace(/^#+\s*/, "").slice(0, 100) || (stopped?.proposal.title ?? `Edit ${Object.keys(edit)[0]}`),
      rationale: rest.join("\n").trim() || (stopped?.proposal.rationale ?? "The command gave no reason."),
      edit,
    };
  });
}

function requireSuccess({ status, timedOut, lastWords }: Exit): void {
  if (status === 0) return;
  if (status === 126 || status === 127) {
    throw new InputError(
      `--proposer-command could not start: ${lastWords}\nIt runs in a scratch folder, so give scripts by their full path. ${GRANTS}`,
    );
  }
  const ending = timedOut ? `ran for over ${TIMEOUT_MINUTES} minutes` : `failed (exit status ${status ?? "none"})`;
  throw new StoppedError(`${`--proposer-command ${ending}. ${lastWords}`.trim()}\n${GRANTS}`);
}
