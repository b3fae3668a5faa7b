import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { NO_ACCESS } from "../../../adapters/confine/access.ts";
import { withEnclosure } from "../../../adapters/confine/run.ts";
import { commandProposer } from "../../../evolve/propose/command.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import { InputError } from "../../../kernel/support/errors.ts";
import { packagePath } from "../../../kernel/support/package.ts";
import { accessIn } from "../../../workspace/tasks.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { lorimer } from "../../support/cli.ts";
import { scratchDir } from "../../support/lab.ts";

afterEach(() => vi.unstubAllEnvs());

const brief = { module: "observation", harness: baselineHarness(), findings: [], tried: [], wanted: 1, round: 1 };

function folderOf(files, dir = scratchDir()) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return dir;
}

/** What a command prints, by way of its proposal. */
async function outputOf(command, access = NO_ACCESS) {
  const wrapped = `rm observation/exit-status.ts; { echo Title; echo :; ${command}; true; } > PROPOSAL.md`;
  const [{ rationale }] = await commandProposer(wrapped).propose({ ...brief, access });
  return rationale.split("\n").slice(1);
}

async function listening(...address) {
  const server = createServer((socket) => socket.on("error", () => {}).write("hello\n")).listen(...address);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server;
}

test("it reads no task, workspace or home, even beside its script or in a folder that it is given", async () => {
  const secrets = [
    ...["home/.ssh/key", "project/ws/notes", "project/ws/.lorimer/datasets/a/solution", "project/ws/harness/notes"],
    ...["project/corpus/sealed/solution/solve.sh", "project/corpus/left-out/solution/solve.sh", "other/solve.sh"],
  ];
  const root = folderOf({ "project/guide": "guide\n", "other/task.toml": "" });
  const workspace = await ensureWorkspace(join(root, "project/ws"), { evolve: { proposer_read: [".."] } });
  folderOf(Object.fromEntries(secrets.map((path) => [path, "#!/bin/sh\necho secret\n"])), root);
  const reads = secrets.map((path) => `cat ${root}/${path} /proc/*/root${root}/${path}; cat < ${root}/${path}`);
  const script = ["#!/bin/sh", ...reads, `sh ${root}/other/solve.sh`, `cat ~/.ssh/key ${root}/project/guide`];
  folderOf({ "agent.sh": [...script, `echo > ${root}/project/guide || echo read-only`].join("\n") }, workspace.dir);
  vi.stubEnv("HOME", join(root, "home"));
  const access = accessIn(workspace, [{ dir: join(root, "project/corpus/sealed") }]);
  expect(await outputOf(`${workspace.dir}/agent.sh`, access)).toEqual(["guide", "read-only"]);
  for (const path of ["project/corpus/sealed/solution", "project/ws/.lorimer", "other", "absent"]) {
    await expect(outputOf("true", { ...access, readable: [join(root, path)] })).rejects.toThrow(InputError);
  }
});

test("an agent installed in the home runs, by name or from a script, with its key, its settings and the network", async () => {
  const { port } = (await listening(0, "127.0.0.1")).address();
  const socket = join(scratchDir(), "engine.sock");
  await listening(socket);
  const home = folderOf({
    "npm/lib/node_modules/agent/cli.js": `#!/usr/bin/env node\nrequire("helper")`,
    "npm/lib/node_modules/helper/index.js": `
      const { connect } = require("net"), { AGENT_KEY, OTHER_KEY, HOME } = process.env;
      require("fs").writeFileSync(HOME + "/.agent/session", "");
      console.log(AGENT_KEY, OTHER_KEY, require("fs").readFileSync(HOME + "/.agent/settings", "utf8"));
      connect("${socket}").on("connect", () => process.exit()).on("error", () =>
        connect(${port}, "127.0.0.1").on("data", (text) => process.stdout.write(text, () => process.exit())));`,
    ".agent/settings": "terse",
    "my scripts/run.sh": "set -e\nexec agent --yes",
  });
  mkdirSync(join(home, "npm/bin"));
  symlinkSync("../lib/node_modules/agent/cli.js", join(home, "npm/bin/agent"));
  const variables = { HOME: home, PATH: `${home}/npm/bin:${process.env.PATH}`, AGENT_KEY: "k1", OTHER_KEY: "k2" };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const access = { ...NO_ACCESS, variables: ["AGENT_KEY"], readable: [join(home, ".agent/settings")] };
  for (const command of ["MODE=1 agent -p 'Go; now'", `sh '${home}/my scripts/run.sh'`, `sh ~/"my scripts"/run.sh`]) {
    expect(await outputOf(command, access)).toEqual(["k1 undefined terse", "hello"]);
  }
});

test("links and pipes left in its folder are not read", async () => {
  const outside = folderOf({ "secret.ts": "secret" });
  const command = `ln -s ${outside}/secret.ts observation/a.ts; ln -s ${outside} observation/b; ln -s ${outside} loop
    ln -s ${outside}/secret.ts PROPOSAL.md; mkfifo observation/c.ts; echo plain > observation/d.ts`;
  expect(await commandProposer(command).propose(brief)).toEqual([
    {
      module: "observation",
      author: "command",
      tasksRead: [],
      title: "Edit observation/d.ts",
      rationale: "The command gave no reason.",
      edit: { "observation/d.ts": "plain\n" },
    },
  ]);
  const swapped = await commandProposer(
    `cd ..; mv work old; ln -s ${folderOf({ "loop/e.ts": "secret" })} work`,
  ).propose(brief);
  expect(JSON.stringify(swapped)).not.toContain("secret");
  expect(existsSync(join(outside, "secret.ts"))).toBe(true);
});

/** A command whose child leaves its session and holds a connection, which closes only when that child is dead. */
async function lingering() {
  const server = await listening(0, "127.0.0.1");
  const child = `exec 4<> /dev/tcp/127.0.0.1/${server.address().port}; touch started; sleep 100`;
  const connected = once(server, "connection");
  const ended = connected.then(
    ([socket]) => new Promise((resolve) => socket.resume().on("close", () => resolve(true))),
  );
  return { command: `setsid bash -c '${child}' & until [ -e started ]; do sleep 0.02; done`, connected, ended };
}

const linuxTest = test.runIf(process.platform === "linux");

linuxTest("its children end when it does, and at the time limit", { timeout: 20_000 }, async () => {
  for (const [rest, minutes, exit] of [
    ["", 1, { status: 0, timedOut: false }],
    ["; sleep 100", 1 / 60, { status: null, timedOut: true }],
  ]) {
    const { command, ended } = await lingering();
    expect(await withEnclosure(command + rest, NO_ACCESS, ({ run }) => run("", minutes))).toMatchObject(exit);
    expect(await ended).toBe(true);
  }
});

linuxTest.for(["SIGKILL", "SIGINT"])(
  "it and its children end with Lorimer on %s",
  { timeout: 30_000 },
  async (signal) => {
    const { command, connected, ended } = await lingering();
    const dir = scratchDir();
    const flags = ["-m", "sim", "--batch", "4", "-k", "2", "--proposer-command", `${command}; sleep 100`];
    const words = [packagePath("dist/cli/main.js"), "-C", dir, "evolve", "--all", ...flags];
    const run = execa(process.execPath, words, { reject: false, env: { TMPDIR: scratchDir() } });
    await connected;
    run.kill(signal);
    expect(await ended).toBe(true);
  },
);

linuxTest("what cannot be confined does not run, and nothing is spent", async () => {
  const dir = scratchDir();
  const broken = folderOf({ bwrap: "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1" });
  const flags = ["evolve", "--all", "-m", "sim", "--proposer-command", `touch ${dir}/ran`];
  const { exitCode, stderr } = await lorimer(dir, flags, { PATH: `${broken}:${process.env.PATH}` });
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/no namespaces\nInstall bubblewrap/)]);
  expect([existsSync(join(dir, "ran")), existsSync(join(dir, ".lorimer/trials"))]).toEqual([false, false]);

  await expect(outputOf("true", { ...NO_ACCESS, variables: ["KEY=secret"] })).rejects.toThrow("export KEY, and");
  vi.stubEnv("DOCKER_HOST", `tcp://127.0.0.1:${(await listening(0, "127.0.0.1")).address().port}`);
  await expect(outputOf("true")).rejects.toThrow(/container engine at DOCKER_HOST/);
});
