import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { readText } from "../../kernel/support/files.ts";
import { hashEntries, listFolder } from "../../kernel/task/folder.ts";
import { COMPOSE_FILE } from "../../kernel/task/stages.ts";
import type { Task } from "../../kernel/task/task.ts";
import { type Rejection, rejection } from "./assessments.ts";

/** The key in `[metadata]` that holds the hash of synthesized tests. */
export const FROZEN_KEY = "synthesized_tests_hash";

/** What can be seen to be missing without running anything. */
export function missingPart(task: Task): Rejection | undefined {
  const { dir, image } = task.environment;
  const dockerfile = join(dir, "Dockerfile");
  if (task.stages.some(({ instruction }) => instruction.trim() === "")) {
    return rejection("incomplete", "instruction.md is empty.");
  }
  if (!task.hasTests)
    return rejection("incomplete", "There is no tests/test.sh. lorimer corpus synthesize writes one.");
  const frozen = task.metadata[FROZEN_KEY];
  if (frozen !== undefined && frozen !== testsHash(task.dir)) {
    const fix = `Restore them, or take them as your own by removing ${FROZEN_KEY} from task.toml.`;
    return rejection("tests-changed", `The synthesized tests have changed since they were frozen. ${fix}`);
  }
  if (image || existsSync(join(dir, COMPOSE_FILE))) return undefined;
  if (!existsSync(dockerfile))
    return rejection("incomplete", "There is no environment/Dockerfile and no docker_image.");
  const absent = copiedPaths(readText(dockerfile)).find((path) => !existsSync(join(dir, posix.resolve("/", path))));
  return absent ? rejection("incomplete", `The Dockerfile copies ${absent}, which is not in environment/.`) : undefined;
}

export function testsHash(taskDir: string): string {
  const dir = join(taskDir, "tests");
  return hashEntries(existsSync(dir) ? listFolder(dir, "follow") : []);
}

/** Only plain lines are read. What the others lack is found by the build. */
function copiedPaths(dockerfile: string): string[] {
  if (dockerfile.includes("<<")) return [];
  const lines = dockerfile.replace(/\\[ \t]*\n/g, " ").matchAll(/^[ \t]*(?:COPY|ADD)((?: +[\w./][\w./-]*)+) *$/gim);
  return [...lines].flatMap(([, words = ""]) => words.trim().split(/ +/).slice(0, -1));
}
