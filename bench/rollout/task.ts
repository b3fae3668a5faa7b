import { join } from "node:path";
import { writeText } from "../../kernel/support/files.ts";
import { readTask } from "../../kernel/task/read.ts";
import type { Task } from "../../kernel/task/task.ts";

/** Every scripted command begins with this, so the tests can tell that each ran exactly once. */
export const COUNT = "echo >> /app/count";

/** A task that is solved by `steps` scripted commands. With no image, it is for the embedded sandbox. */
export function writeCountingTask(dir: string, steps: number, image?: string): Task {
  const files = {
    "task.toml": image ? `[environment]\ndocker_image = "${image}"\n` : "[metadata]\nembedded = true\n",
    "instruction.md": "Run the commands.\n",
    "environment/Dockerfile": `FROM ${image ?? "debian:bookworm-slim"}\nWORKDIR /app\n`,
    "tests/test.sh": `#!/bin/bash\necho $(($(wc -l < /app/count) == ${steps})) > /logs/verifier/reward.txt\n`,
  };
  for (const [path, text] of Object.entries(files)) writeText(join(dir, path), text);
  return readTask(dir);
}
