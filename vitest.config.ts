import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// One worker more than there are cores, since tests often wait on a container or a disk.
const maxWorkers = availableParallelism() + 1;

export default defineConfig({
  test: { include: ["test/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 120_000, maxWorkers },
});
