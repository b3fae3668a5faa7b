import { chmodSync, existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { writeText } from "../../kernel/support/files.ts";
import { ensureWorkspace, findHarness } from "../../workspace/workspace.ts";
import { scratchDir } from "../support/lab.ts";
import { baselineWith, inserting } from "../support/mechanisms.ts";

vi.stubEnv("HOME", scratchDir());
const EDIT = {
  ...inserting("loop", "new", "hooks: { stepEnd: () => undefined }", "// é ☃"),
  "loop/ask-again.ts": null,
};

test("a module's branch starts from the base, with no git identity set", async () => {
  const workspace = await ensureWorkspace(join(scratchDir(), "mes tâches"));
  const commit = await workspace.repository.commit("module/loop", EDIT, "Swap\n\ndone\ndata 3");
  expect(await findHarness(workspace, "loop")).toEqual(baselineWith(EDIT));
  for (const name of ["base", "tools", undefined])
    expect(await findHarness(workspace, name)).toEqual(baselineHarness());
  expect(await workspace.repository.findCommit("module/loop", "data 3")).toBe(commit);
});

test("a commit on the branch that is checked out keeps the user's uncommitted edits", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  writeFileSync(join(repository.dir, "context/prompt.ts"), "// mine\n");
  await repository.commit("main", EDIT, "Swap");
  expect(readFileSync(join(repository.dir, "loop/new.ts"), "utf8")).toContain("☃");
  expect(await repository.git().raw("status", "--short")).toBe(" M context/prompt.ts\n");
});

test("an uncommitted edit of the same file stays an edit of the version that it was made to", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  const [path, notices] = ["loop/ask-again.ts", [] as string[]];
  const source = baselineHarness().files[path];
  repository.notice = (text) => notices.push(text);
  writeFileSync(join(repository.dir, path), `// mine\n${source}`);
  await repository.commit("main", { [path]: `${source}// theirs\n` }, "Append");
  expect(await repository.git().raw("diff", "--numstat", "HEAD")).toBe(`1\t0\t${path}\n`);
  expect(notices).toEqual([expect.stringMatching(/changes loop\/ask-again.ts.*git switch --merge main$/)]);
  await repository.git().raw("switch", "--merge", "main");
  expect(readFileSync(join(repository.dir, path), "utf8")).toBe(`// mine\n${source}// theirs\n`);
});

test("checking out a branch takes other uncommitted edits along, and never overwrites one", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  await repository.commit("module/loop", EDIT, "Swap");
  for (const path of ["loop/new.ts", "context/prompt.ts"]) writeFileSync(join(repository.dir, path), "// mine\n");
  await repository.switchTo("module/loop");
  expect(await repository.git().raw("status", "-sb")).toBe("## main\n M context/prompt.ts\n?? loop/new.ts\n");
  writeFileSync(join(repository.dir, "loop/new.ts"), EDIT["loop/new.ts"]);
  await repository.switchTo("module/loop");
  expect(await repository.git().raw("status", "-sb")).toBe("## module/loop\n M context/prompt.ts\n");
});

test("the lock of a git command that was killed is removed, and the user's own is not", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  const [hook, stale, own] = ["hooks/reference-transaction", "refs/tags/v1.lock", "index.lock"].map((path) =>
    join(repository.dir, ".git", path),
  );
  writeFileSync(own, "");
  utimesSync(own, 1, 1);
  writeText(hook, "#!/bin/sh\nkill -9 $PPID\n");
  chmodSync(hook, 0o755);
  await expect(repository.tag("v1", "main")).rejects.toThrow("git was killed");
  rmSync(hook);
  expect(existsSync(stale)).toBe(true);
  await repository.tag("v1", "main");
  await expect(repository.commit("main", EDIT, "Swap")).rejects.toThrow(`Another git command holds ${own}`);
  rmSync(own);
  await repository.commit("main", EDIT, "Swap");
  expect(await repository.git().raw("status", "--short", "--ignored")).toBe("");
});

test("a commit never replaces one that was made meanwhile", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  const theirs = await repository.commitOn([await repository.headOf("main")], EDIT, "Theirs");
  vi.spyOn(repository, "currentBranch").mockImplementationOnce(async () => {
    await repository.git().raw("branch", "module/loop", theirs);
    return "main";
  });
  await expect(repository.commit("module/loop", EDIT, "Ours")).rejects.toThrow("moved the branch module/loop");
  expect(await repository.headOf("module/loop")).toBe(theirs);
});

test("a harness saved with CRLF and a byte-order mark is the same harness", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const path = join(workspace.repository.dir, "context/prompt.ts");
  writeFileSync(path, `\uFEFF${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
  expect(await workspace.repository.uncommitted()).toEqual({});
});

test("a module's texts pass through git and the checkout, and a README beside its mechanisms does not", async () => {
  const workspace = await ensureWorkspace(scratchDir());
  const { repository } = workspace;
  const skill = { "context/skills/git/SKILL.md": "# Git ☃\n" };
  await repository.commit("main", { ...skill, "loop/README.md": "Mine." }, "Add a skill");
  for (const name of ["base", undefined]) expect(await findHarness(workspace, name)).toEqual(baselineWith(skill));
  writeText(join(repository.dir, "context/skills/new.txt"), "New.");
  expect(await repository.uncommitted()).toMatchObject({ "context/skills/new.txt": "New." });
});

test("an older version's contract is brought up to date with no commit, unless the user has edited it", async () => {
  const { repository } = await ensureWorkspace(scratchDir());
  const path = join(repository.dir, "contract.ts");
  const current = readFileSync(path, "utf8");
  const head = await repository.commit("main", { "contract.ts": "// old\n" }, "As an older version wrote it");
  await repository.change(["reset", "--hard"]);
  writeFileSync(path, "// mine\n");
  await repository.recover();
  expect(readFileSync(path, "utf8")).toBe("// mine\n");
  await repository.change(["reset", "--hard"]);
  await repository.recover();
  expect(readFileSync(path, "utf8")).toBe(current);
  expect([await repository.uncommitted(), await repository.headOf("main")]).toEqual([{}, head]);
});
