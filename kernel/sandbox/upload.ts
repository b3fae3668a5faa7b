import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { listUpload } from "../task/folder.ts";
import type { Task } from "../task/task.ts";
import type { Sandbox } from "./sandbox.ts";

/**
 * Copies a folder of a task into its sandbox. If the task was saved on Windows, its `.sh` files are made plain there.
 * In any other task, such a file is meant to be as it is.
 */
export async function uploadPart(task: Task, sandbox: Sandbox, hostDir: string, dir: string): Promise<void> {
  await sandbox.upload(hostDir, dir);
  if (!task.hasWindowsScripts) return;
  const plain = mkdtempSync(join(tmpdir(), "lorimer-scripts-"));
  try {
    for (const { path, hostPath, stats } of listUpload(hostDir)) {
      if (!stats.isFile() || !path.endsWith(".sh")) continue;
      const bytes = readFileSync(hostPath, "latin1").replace(/^\xef\xbb\xbf|\r(?=\n)/g, "");
      mkdirSync(dirname(join(plain, path)), { recursive: true });
      writeFileSync(join(plain, path), bytes, { encoding: "latin1", mode: stats.mode });
    }
    await sandbox.upload(plain, dir);
  } finally {
    rmSync(plain, { recursive: true, force: true });
  }
}
