import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findManifest } from "../../../corpus/manifest.ts";
import { storeAssessment } from "../../../corpus/validate/assessments.ts";
import { readTask } from "../../../kernel/task/read.ts";
import { markMined } from "../../../mining/store/mined.ts";
import { writeStarterTasks } from "../../../sim/write.ts";
import { BENCHMARK, BENCHMARK_FILE, corpusOf, plainTasks } from "../../corpus/fixture.ts";
import { lorimer, lorimerJson } from "../../support/cli.ts";
import { scratchDir } from "../../support/lab.ts";

describe("the corpus commands", () => {
  it("list, screen and split with no workspace, and account for every task", async () => {
    const cwd = scratchDir();
    const corpus = corpusOf({
      ...plainTasks(4),
      flaky: "Toss a coin.",
      copy: BENCHMARK[0].instruction,
      broken: { "task.toml": "[[" },
      untested: { "tests/test.sh": undefined },
    });
    const listed = await lorimerJson(cwd, ["corpus", "list", corpus]);
    expect([listed.tasks.length, listed.problems.length, listed.exitCode]).toEqual([7, 1, 1]);
    storeAssessment(corpus, readTask(join(corpus, "flaky")), "", { status: "rejected", flaw: "flaky", reason: "luck" });
    const screen = ["corpus", "screen", corpus, "--against", BENCHMARK_FILE];
    const offline = await lorimer(cwd, screen, { HF_HUB_OFFLINE: "1", HF_HUB_CACHE: scratchDir() });
    expect(offline).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining("cannot be loaded") });
    expect(await lorimerJson(cwd, [...screen, "--no-sentence-model"])).toMatchObject({
      flagged: [{ id: "copy", match: "greenhouse-gaps", score: 1 }],
      exitCode: 1,
    });
    expect(await lorimerJson(cwd, ["corpus", "split", corpus])).toMatchObject({
      found: 8,
      valid: 5,
      screenedOut: 1,
      chosen: 4,
      screenedAgainst: [{ name: "benchmark.jsonl", tasks: 16, semantic: false }],
    });
  });

  it("measures difficulty under the cap, resumes, and keeps mined tasks out of test", async () => {
    const [workspace, corpus] = [scratchDir(), scratchDir()];
    writeStarterTasks(corpus, {
      perFamily: 1,
      families: ["count-level", "unique-tags", "change-setting", "upper-case"],
    });
    const split = ["corpus", "split", corpus, "-m", "sim", "-k", "2", "--max-rollouts"];
    expect((await lorimer(workspace, [...split, "3"])).exitCode).toBe(3);
    expect(existsSync(join(corpus, "splits.json"))).toBe(false);
    const result = await lorimerJson(workspace, [...split, "8"]);
    expect(result).toMatchObject({ chosen: 4, difficulty: { model: "sim", attempts: 2, simulated: true } });
    const tasks = findManifest(join(workspace, ".lorimer"))?.tasks ?? [];
    expect(tasks.map(({ passRate }) => [0, 0.5, 1].includes(passRate))).toEqual([true, true, true, true]);

    const fresh = tasks.find(({ split }) => split === "train")?.name;
    markMined(
      join(workspace, ".lorimer"),
      tasks.filter(({ name }) => name !== fresh).map(({ name }) => ({ task: name })),
    );
    await lorimerJson(workspace, [...split, "8", "--seed", "5"]);
    expect(findManifest(corpus)?.tasks.filter(({ split }) => split === "test")).toMatchObject([{ name: fresh }]);
  });
});
