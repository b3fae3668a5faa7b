import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// One worker more than there are cores, since tests often wait on a container or a disk.
const maxWorkers = availableParallelism() + 1;

/** The benchmarks' own tests and the longest whole runs, which would take `npm test` past five minutes. */
const LONG = [
  "test/bench/**/*.test.ts",
  "test/adapters/queue/kills.test.ts",
  "test/cli/evolve.test.ts",
  "test/evolve/search/{inquiry,race}.test.ts",
  "test/gates/benefit/gate.test.ts",
  "test/release/merge/merge.test.ts",
  "test/release/release.test.ts",
  "test/taskgen/repair.test.ts",
];

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers,
    projects: [
      { extends: true, test: { name: "usual", include: ["test/**/*.test.ts"], exclude: LONG } },
      { extends: true, test: { name: "long", include: LONG } },
    ],
  },
});
