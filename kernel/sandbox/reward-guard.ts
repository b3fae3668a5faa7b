import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { InfrastructureError } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import { listUpload } from "../task/folder.ts";
import type { Task } from "../task/task.ts";
import { VERIFIER_DIR } from "./rewards.ts";
import type { Sandbox } from "./sandbox.ts";
import { uploadPart } from "./upload.ts";

// The agent's services stay up for the tests, mostly as root, so no permission can keep them from the reward's folder.

/** Matches every folder that `hideRewards` makes. */
export const HIDDEN_DIRS = "/var/.verifier-*";

const MAX_SCRIPT_BYTES = MIB;
/** How long a decoy waits for a job that writes rewards. */
const DECOY_SECONDS = 2;

/**
 * Gives the uploaded tests a folder under a random name in the place of `/logs/verifier`, and returns that name.
 * Gives `undefined`, and changes nothing, unless one of their files names both that folder and a reward file.
 */
export async function hideRewards(
  task: Task,
  sandbox: Sandbox,
  testDirs: readonly string[],
): Promise<string | undefined> {
  const uploaded = new Map(testDirs.flatMap((dir) => listUpload(dir)).map((entry) => [entry.path, entry]));
  const scripts = [...uploaded.values()]
    .filter(({ stats }) => stats.isFile() && stats.size <= MAX_SCRIPT_BYTES)
    .map((entry) => ({ ...entry, text: readFileSync(entry.hostPath, "latin1") }))
    .filter(({ text }) => text.includes(VERIFIER_DIR) && !text.includes("\0"));
  if (!scripts.some(({ text }) => /reward\.(txt|json)/.test(text))) return undefined;

  const hidden = HIDDEN_DIRS.replace("*", randomBytes(12).toString("hex"));
  const changed = mkdtempSync(join(tmpdir(), "lorimer-tests-"));
  try {
    for (const { path, stats, text } of scripts) {
      mkdirSync(dirname(join(changed, path)), { recursive: true });
      writeFileSync(join(changed, path), text.replaceAll(VERIFIER_DIR, hidden), {
        encoding: "latin1",
        mode: stats.mode,
      });
    }
    await uploadPart(task, sandbox, changed, "/tests");
  } finally {
    rmSync(changed, { recursive: true, force: true });
  }
  const copy = `cp -r ${VERIFIER_DIR}/. ${hidden}; rm -rf ${hidden}/reward.* ${hidden}/ctrf.json`;
  await sandbox.exec(`mkdir -m 777 ${hidden}; ${copy}`, { timeoutSeconds: 120, user: "root" });
  return hidden;
}

/** For tests whose reward could not be hidden. Once they have ended, leaves a reward of 0, and throws if it is changed. */
export async function refuseOtherWriters(sandbox: Sandbox): Promise<void> {
  const watch = `cd ${VERIFIER_DIR}; rm -f reward.json; echo 0 > reward.txt; sleep ${DECOY_SECONDS}
    [ ! -e reward.json ] && [ "$(<reward.txt)" = 0 ]`;
  if ((await sandbox.exec(watch, { timeoutSeconds: 120, user: "root" })).exitCode === 0) return;
  throw new InfrastructureError("RewardFileForgedError", "A process other than the tests wrote the reward.", false);
}
