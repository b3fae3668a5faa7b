import { appendFileSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findManifest } from "../../corpus/manifest.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { corpusOf, plainTasks } from "../corpus/fixture.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";
import { scratchDir } from "../support/lab.ts";

const OFFLINE = { HF_HUB_OFFLINE: "1", HF_HUB_CACHE: scratchDir() };

test("eval runs what init sealed from one repository with one fixture, offline, and says what the claim is about", async () => {
  const [dir, tasks] = [scratchDir(), scratchDir()];
  const families = ["count-level", "unique-tags", "change-setting", "upper-case"];
  for (const task of writeStarterTasks(tasks, { perFamily: 1, families })) {
    appendFileSync(join(task, "environment/app/shared.csv"), "1,2\n".repeat(50));
    appendFileSync(join(task, "environment/Dockerfile"), "# git clone https://github.com/acme/app\n");
  }
  const claim = /claim is about that repository/;
  expect((await lorimer(dir, ["init", "-m", "sim", "-p", tasks], OFFLINE)).stdout).toMatch(claim);
  expect(await lorimer(dir, ["eval", "base", "-k", "1"], OFFLINE)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(claim),
  });
});

test("init -p adds tasks, which other commands ask for, and says when it had no sentence model", async () => {
  const [dir, first, all] = [scratchDir(), corpusOf(plainTasks(5)), corpusOf(plainTasks(9))];
  const named = await lorimer(dir, ["init", "-p", first, "--sentence-model", "acme/model"], OFFLINE);
  expect(named).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("cannot be loaded") });
  expect(await lorimerJson(dir, ["init", "-p", first], OFFLINE)).toMatchObject({
    byMeaning: false,
    stderr: expect.stringContaining("rewordings are missed"),
  });
  const before = findManifest(join(dir, ".lorimer"))?.tasks ?? [];
  expect((await lorimer(dir, ["evolve", "tools", "-m", "sim", "-p", all])).stderr).toMatch(
    /Add new tasks with .* init -p/,
  );
  expect(await lorimerJson(dir, ["init", "-p", all, "--no-sentence-model"])).toMatchObject({ added: 4, excluded: [] });
  expect(findManifest(join(dir, ".lorimer"))?.tasks).toEqual(expect.arrayContaining(before));

  const other = scratchDir();
  cpSync(join(all, "plain-8"), join(other, readdirSync(all)[0]), { recursive: true });
  expect((await lorimer(dir, ["init", "-p", other])).stderr).toContain("add it under another name");
});
