import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { containerSandbox } from "../../../adapters/sandbox/container/provider.ts";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { remoteSandbox } from "../../../adapters/sandbox/remote/sandbox.ts";
import { quote } from "../../../adapters/sandbox/shell/quote.ts";
import { keepFolders, readFile, restoreFolders, writeFile } from "../../../kernel/sandbox/files.ts";
import type { AgentSandbox, Sandbox } from "../../../kernel/sandbox/sandbox.ts";
import { describeContainers } from "../../adapters/sandbox/engine.ts";
import { taskOf } from "../task/fixture.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

describe("embedded", () => powersIn(embeddedSandbox()));
describeContainers("container", () => powersIn(containerSandbox()));
describeContainers("remote", () =>
  powersIn(containerSandbox(), ({ shells }) =>
    remoteSandbox(
      async (script) => `${(await shells.of(undefined).request(`cd /app; bash -c ${quote(script)} 2>&1`)).output}`,
    ),
  ),
);

function powersIn(provider, reach = (opened) => opened) {
  let opened: Sandbox;
  let sandbox: AgentSandbox;
  const run = async (command, name = undefined, waitSeconds = 30) =>
    (await sandbox.terminal({ type: "command", command, waitSeconds }, name)).output;
  beforeAll(async () => {
    opened = await provider.open(taskOf());
    sandbox = await reach(opened);
  });
  afterAll(() => opened.close());

  test("a look has the agent's present directory and variables only if it asks for them", async () => {
    await run("mkdir -p '/app/a b'; cd '/app/a b'; export MARK='x y'");
    const look = async (options) =>
      (await sandbox.exec('echo "$PWD $MARK"', { timeoutSeconds: 30, ...options })).output;
    expect(await look({ likeAgent: true })).toBe("/app/a b x y\n");
    expect(await look({ likeTerminal: true })).toBe("/app \n");
  });

  test("a file of 1 MB is written and read whole, in the agent's directory, and keeps its mode", async () => {
    const text = `\ufeff${"é😀 $x\\\r\n".repeat(90_000)}no newline`;
    await run(`mkdir -p /app/big; cd /app/big; touch "./-it's"; chmod 755 "./-it's"`);
    expect(await writeFile(sandbox, "-it's", text)).toEqual({});
    expect((await readFile(sandbox, "/app/big/-it's")).text === text).toBe(true);
    expect(await run(`test -x "./-it's" && wc -c < "./-it's"`)).toBe(`${Buffer.byteLength(text)}\n`);
    await run(`ln -s "./-it's" link`);
    await writeFile(sandbox, "link", "through");
    expect(await readFile(sandbox, "-it's")).toEqual({ text: "through" });
    await writeFile(sandbox, "new/empty", "");
    expect(await readFile(sandbox, "new/empty")).toEqual({ text: "" });
  });

  test("an image is told from text, and whatever else is an error that says why", async () => {
    await run(`cd /app; echo ${PNG} | base64 -d > shot; echo /w== | base64 -d > latin`);
    await sandbox.write("/app/huge", "x".repeat(4 * 2 ** 20 + 1));
    expect(await readFile(sandbox, "shot")).toEqual({ image: { mediaType: "image/png", base64: PNG } });
    for (const [path, why] of [
      ["latin", /UTF-8/],
      ["huge", /limit of 4/],
      ["absent", /no such/],
      ["/app", /not a file/],
    ]) {
      expect(await readFile(sandbox, path)).toEqual({ error: expect.stringMatching(why) });
    }
    expect((await writeFile(sandbox, "/app", "")).error).toMatch(/not a file/);
    expect((await writeFile(sandbox, "shot", "x".repeat(5e6))).error).toMatch(/limit of 4/);
    await run("rm huge");
  });

  test("a named terminal is a shell of its own, and waiting on it undoes nothing that another did", async () => {
    await run("cd /app; export WHO=main");
    await run("sleep 1; echo late$WHO > late", "second", 0.1);
    await run("echo early > early");
    await sandbox.terminal({ type: "keys", keys: "", waitSeconds: 30 }, "second");
    expect(await run("cat early late")).toBe("early\nlate\n");
  });

  test("a checkpoint brings back files, links and modes, under a shell that stays in a subfolder", async () => {
    const checkpoint = { id: 1, folders: ["work"] };
    await run("mkdir -p /app/work/sub; cd /app/work/sub; echo 1 > .a; echo 2 > b; chmod 755 b; ln -s b link");
    expect((await keepFolders(sandbox, checkpoint, 30)).exitCode).toBe(0);
    await run("echo 3 > .a; rm b link; mkdir -p b/c ../new; touch b/c/d e");
    expect(await restoreFolders(sandbox, checkpoint, 30)).toEqual({ output: "", exitCode: 0 });
    expect(await run("test -x b && cat .a b; readlink link; ls -1; ls -1 ..")).toBe("1\n2\nb\nb\nlink\nsub\n");

    expect((await restoreFolders(sandbox, { ...checkpoint, id: 2 }, 30)).exitCode).not.toBe(0);
    expect(await run("cat .a")).toBe("1\n");
    for (const folder of ["/", "/tmp", "absent"]) {
      expect((await keepFolders(sandbox, { id: 3, folders: [folder] }, 30)).exitCode).not.toBe(0);
    }
  });
}
