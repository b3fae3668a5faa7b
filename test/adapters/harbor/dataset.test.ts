import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { fetchDataset } from "../../../adapters/harbor/dataset.ts";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { findTasks } from "../../../kernel/task/read.ts";
import { folderOf, taskFolder } from "../../kernel/task/fixture.ts";

const repository = folderOf({});
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args], { cwd: repository })
    .toString()
    .trim();

function commit(instruction: string) {
  writeFileSync(join(repository, "set/one/instruction.md"), instruction);
  git("add", ".");
  git("commit", "--no-gpg-sign", "-m", instruction);
  return git("rev-parse", "HEAD");
}

git("init", "--quiet");
for (const name of ["one", "twö", "unlisted"]) cpSync(taskFolder(), join(repository, "set", name), { recursive: true });
symlinkSync(taskFolder(), join(repository, "set/link"));
const [first, second] = [commit("old"), commit("new")];
const entry = (path: string, commit?: string, url = pathToFileURL(repository).href) => ({
  name: path,
  git_url: url,
  git_commit_id: commit,
  path,
});
const datasets = [
  { name: "bench", version: "1.9", tasks: [entry("set/one", first)] },
  { name: "bench", version: "1.10", tasks: [entry("set/one", second), entry("set/twö")] },
  { name: "gone", version: "1", tasks: [entry("set/one", first), entry("set/twö", first, `${repository}/absent`)] },
  { name: "escape", version: "1", tasks: [entry("../outside")] },
  { name: "link", version: "1", tasks: [entry("set/link")] },
  { name: "local", version: "1", tasks: [{ name: "local", path: taskFolder() }] },
];

let requests = 0;
const server = createServer((request, response) => {
  requests++;
  response.writeHead(request.url === "/registry.json" ? 200 : 503).end(JSON.stringify(datasets));
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => server.close());
const registry = `http://127.0.0.1:${(server.address() as AddressInfo).port}/registry.json`;

test("takes a version at its commit, once", async () => {
  const options = { registry, cacheDir: folderOf({}) };
  const dir = await fetchDataset("bench@1.9", options);
  expect(findTasks(dir).tasks).toMatchObject([{ name: "one", instruction: "old" }]);
  const before = requests;
  expect([await fetchDataset("bench@1.9", options), requests]).toEqual([dir, before]);
});

test("takes the highest version when none is named", async () => {
  const { tasks } = findTasks(await fetchDataset("bench", { registry, cacheDir: folderOf({}) }));
  expect(tasks).toMatchObject([{ name: "one", instruction: "new" }, { name: "twö" }]);
});

test("a registry file may name local folders", async () => {
  const dir = folderOf({ "registry.json": JSON.stringify(datasets) });
  expect(
    findTasks(await fetchDataset("local", { registry: join(dir, "registry.json"), cacheDir: dir })).tasks,
  ).toHaveLength(1);
});

test.each([
  ["bench@3", InputError, "It has 1.9, 1.10"],
  ["other", InputError, 'no dataset named "other"'],
  ["org/bench@1", InputError, "harbor download"],
  ["escape", InputError, "not inside a git repository"],
  ["local", InputError, "not inside a git repository"],
  ["link", InputError, "is not at set/link"],
  ["gone", StoppedError, "Could not fetch"],
])("refuses %s and keeps no part of it", async (spec, type, message) => {
  const cacheDir = folderOf({});
  const error = await fetchDataset(spec, { registry, cacheDir }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(type);
  expect(error.message).toContain(message);
  expect(readdirSync(cacheDir)).toEqual([]);
});

test("an outage of the registry can be resumed", async () => {
  await expect(fetchDataset("bench", { registry: `${registry}.down`, cacheDir: folderOf({}) })).rejects.toThrow(
    StoppedError,
  );
});
