import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { z } from "zod";
import { stateDirOf } from "../../corpus/state.ts";
import { shellWord } from "../../corpus/validate/text.ts";
import type { Validator } from "../../corpus/validate/validate.ts";
import { VERIFIER_DIR } from "../../kernel/sandbox/rewards.ts";
import type { Sandbox } from "../../kernel/sandbox/sandbox.ts";
import { MIB, readJsonIfSound, writeText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { parsed } from "../../kernel/support/json.ts";
import type { Task } from "../../kernel/task/task.ts";
import { below, type Draft, hashDraft, textFile, textOf, writeFiles } from "../draft.ts";
import { INLINE } from "./grader.ts";
import { patchFolder } from "./patch.ts";

/** What a test runner said. A test that it did not get to is in no list. */
export type Report = z.infer<typeof reportSchema>;

const reportSchema = z.object({
  passed: z.array(z.string()),
  failed: z.array(z.string()),
  /** Groups of tests that failed only through a member. */
  parents: z.array(z.string()),
  log: z.string(),
  seconds: z.number(),
  hasEnded: z.boolean(),
});

const STAGE = "/tmp/lorimer-stage";
const CHORE = { timeoutSeconds: 300 };
const MAX_LOG_BYTES = 2 * MIB;

/** A container, and what it holds in `/app` and `/tests`. */
interface Seat {
  sandbox: Sandbox;
  holds: Draft;
}

/**
 * Runs a repository's tests on many versions of its files, in containers that stay up. A run costs neither a build
 * nor a start, so only a candidate that has done well here gets an image. Methods throw `InfrastructureError`.
 */
export class Workbench {
  private readonly idle: Seat[] = [];
  private readonly running = new Map<string, Promise<Report>>();

  /** The image of `task` holds `base` in `/app`. */
  constructor(
    private readonly validator: Validator,
    private readonly task: Task,
    private readonly base: Draft,
  ) {}

  /** As `run`, but stored under what was asked. A run that did not end may have met a busy machine, and is not. */
  async report(tree: Draft, grader: Draft, timeoutSeconds: number): Promise<Report> {
    const key = hashOf(this.task.hash, hashDraft(patchFolder(this.base, tree, "apply.sh")), hashDraft(grader));
    const path = join(stateDirOf(this.validator.corpus), "reports", `${key}.json`);
    const stored = readJsonIfSound(path, reportSchema);
    if (stored) return stored;
    const running = this.running.get(key) ?? this.run(tree, grader, timeoutSeconds);
    this.running.set(key, running);
    const report = await running.finally(() => this.running.delete(key));
    if (report.hasEnded) writeText(path, JSON.stringify(report), { flush: false });
    return report;
  }

  /** Runs a task's `tests/` with `tree` in `/app`. */
  async run(tree: Draft, grader: Draft, timeoutSeconds: number): Promise<Report> {
    const { sandbox, holds } = await this.seat();
    const wanted = new Map([...below("app/", tree), ...below("tests/", grader)]);
    await apply(sandbox, patchFolder(holds, wanted, "apply.sh", "/"));
    const began = performance.now();
    // A bug can take the container down with it.
    const ran = await sandbox.exec("bash /tests/test.sh", { timeoutSeconds }).catch(() => undefined);
    const seconds = (performance.now() - began) / 1000;
    const hasEnded = ran !== undefined && !ran.running;
    const log = ran ? await logIn(sandbox) : "";
    const results = hasEnded ? await sandbox.read(`${VERIFIER_DIR}/results.txt`) : "";
    // The grader has added to these files, so the next run must write them anew.
    for (const path of grader.keys())
      if (path.startsWith(INLINE)) wanted.set(`app/${path.slice(INLINE.length)}`, textFile(""));
    if (hasEnded) this.idle.push({ sandbox, holds: wanted });
    else await sandbox.close();
    // A name that is not UTF-8 could not be written back as it was.
    const named = (result: string): string[] =>
      results?.match(new RegExp(`(?<=^${result} )[^\\n\\uFFFD]+$`, "gm")) ?? [];
    return { passed: named("PASSED"), failed: named("FAILED"), parents: named("PARENT"), log, seconds, hasEnded };
  }

  /**
   * A file that the set-up put in the image, and that has this line. It has this file's name, or is in a release of
   * the project that a dependency brought in, where it may be bundled under any name.
   */
  async copyOf(path: string, line: string): Promise<string | undefined> {
    const seat = await this.seat();
    const project = Object(parsed(textOf(this.base.get("package.json")))).name;
    const inRelease = project ? `-o -path ${shellWord(`*/node_modules/${project}/*.*js`)}` : "";
    const named = `\\( -name ${shellWord(`${posix.parse(path).name}.*`)} ${inRelease} \\)`;
    const finding = `find / -xdev \\( -path /tests -o -path ${STAGE} \\) -prune -o -type f ${named}`;
    const { output } = await seat.sandbox.exec(
      `${finding} -exec grep -lIFe ${shellWord(line)} {} + 2> /dev/null`,
      CHORE,
    );
    this.idle.push(seat);
    const isOwn = (found: string): boolean => found === `/app/${path}` || seat.holds.has(found.slice(1));
    return output.split("\n").find((found) => found.startsWith("/") && !isOwn(found));
  }

  private async seat(): Promise<Seat> {
    return this.idle.pop() ?? { sandbox: await this.validator.open(this.task), holds: below("app/", this.base) };
  }
}

async function logIn(sandbox: Sandbox): Promise<string> {
  await sandbox.exec(`head -c ${MAX_LOG_BYTES} ${VERIFIER_DIR}/runner.log > ${STAGE}/log`, CHORE);
  return (await sandbox.read(`${STAGE}/log`)) ?? "";
}

async function apply(sandbox: Sandbox, patch: Draft): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "lorimer-patch-"));
  try {
    writeFiles(dir, patch);
    await sandbox.exec(`rm -rf ${STAGE}`, CHORE);
    await sandbox.upload(dir, STAGE);
    await sandbox.exec(`bash ${STAGE}/apply.sh`, CHORE);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
