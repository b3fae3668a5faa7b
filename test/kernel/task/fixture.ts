import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { readTask } from "../../../kernel/task/read.ts";

const root = mkdtempSync(join(tmpdir(), "lorimer tâches "));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const BASE_IMAGE = "docker.io/library/debian:bookworm-slim";
export const DOCKERFILE = "FROM debian:bookworm-slim\nWORKDIR /app\n";
export const EMBEDDED = "[metadata]\nembedded = true\n";

/** A file given as `undefined` is left out. */
export function folderOf(files: Record<string, string | Buffer | undefined>) {
  const dir = mkdtempSync(join(root, "task-"));
  for (const [path, content] of Object.entries(files)) {
    if (content === undefined) continue;
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

export function taskFolder(files: Parameters<typeof folderOf>[0] = {}) {
  return folderOf({
    "task.toml": EMBEDDED,
    "instruction.md": "Write 42 to /app/answer.\n",
    "environment/Dockerfile": DOCKERFILE,
    "solution/solve.sh": "#!/bin/bash\necho 42 > answer\n",
    "tests/test.sh": `#!/bin/bash
if [ "$(cat /app/answer)" = 42 ]; then echo 1; else echo "FAILED answer" >&2; echo 0; fi > /logs/verifier/reward.txt
`,
    ...files,
  });
}

export function taskOf(files: Parameters<typeof folderOf>[0] = {}) {
  return readTask(taskFolder(files));
}
