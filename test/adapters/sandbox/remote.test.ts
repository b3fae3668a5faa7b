import { afterAll, beforeAll, expect, test } from "vitest";
import { containerSandbox } from "../../../adapters/sandbox/container/provider.ts";
import type { ContainerSandbox } from "../../../adapters/sandbox/container/sandbox.ts";
import { type RemoteSandbox, remoteSandbox } from "../../../adapters/sandbox/remote/sandbox.ts";
import { quote } from "../../../adapters/sandbox/shell/quote.ts";
import { taskOf } from "../../kernel/task/fixture.ts";
import { describeContainers } from "./engine.ts";
import { typeAhead } from "./sandboxes.ts";

describeContainers("a sandbox made from single commands", () => {
  let container: ContainerSandbox;
  let sandbox: RemoteSandbox;
  let execs = 0;
  const run = (command: string, waitSeconds = 60) => sandbox.terminal({ type: "command", command, waitSeconds });
  const press = (keys: string) => sandbox.terminal({ type: "keys", keys, waitSeconds: 60 });

  beforeAll(async () => {
    container = (await containerSandbox().open(taskOf())) as ContainerSandbox;
    sandbox = await remoteSandbox(async (script) => {
      execs++;
      return `a banner\n${(await container.shells.of(undefined).request(`cd /app; bash -c ${quote(script)} 2>&1`)).output}`;
    });
  });
  afterAll(() => container.close());

  test("keeps its folder and variables, and a command costs one exec", async () => {
    expect(await run("test -t 0 && pwd; A=é; cd /etc; false")).toEqual({ output: "/app\n", exitCode: 1 });
    const before = execs;
    expect(await run("echo $A $PWD; cd /app")).toEqual({ output: "é /etc\n", exitCode: 0 });
    expect(execs - before).toBe(1);
  });

  test("drives an interactive program, and Ctrl-C reaches it", async () => {
    expect((await run("read -r name; echo hi $name", 0.1)).running).toBe(true);
    expect(await press("Ada\n")).toEqual({ output: "hi Ada\n", exitCode: 0 });
    await run("sleep 1000", 0.5);
    expect((await press("\x03")).exitCode).toBe(130);
    await run("sleep 1000", 0.1);
    expect((await run("echo $A")).output).toBe("é\n");
  });

  test("gives a flood as a container's own terminal does", async () => {
    const flood = { type: "command", command: "seq 300000", waitSeconds: 60 } as const;
    const expected = await container.terminal(flood);
    expect(await sandbox.terminal(flood)).toEqual(expected);
    expect(await sandbox.exec(flood.command, { timeoutSeconds: 60 })).toEqual(expected);
  });

  test("carries long commands and files whole", async () => {
    const text = "a 'long' $line é\n".repeat(9000);
    await sandbox.write("/tmp/deep/one", text);
    expect((await run(`cat > two <<'END'\n${text}END\ncmp two /tmp/deep/one`)).exitCode).toBe(0);
    expect(await container.read("two")).toBe(text);
    expect(await sandbox.exec("sleep 9", { timeoutSeconds: 0.1 })).toEqual({ output: "", running: true });
  });

  test("a look has the shell's variables", async () => {
    expect((await sandbox.exec("echo $PAGER", { timeoutSeconds: 30, likeTerminal: true })).output).toBe("cat\n");
  });

  test("runs what was typed ahead, even after the agent has left", async () => {
    await typeAhead(sandbox, "sleep 0.3; echo first", 0);
    expect((await typeAhead(sandbox, "echo second")).output).toMatch(/^first\n.*\nsecond\n$/);
    await typeAhead(sandbox, "until [ -e go ]; do sleep 0.05; done", 0);
    await typeAhead(sandbox, "echo ran > later", 0);
    await sandbox.leave();
    await container.write("go", "");
    await expect.poll(() => container.read("later"), { timeout: 10_000 }).toBe("ran\n");
  });

  test("stopping ends the foreground command and leaves services up", async () => {
    await run("sleep 1000 & echo $! > service");
    await run("bash -c 'echo $$ > work; exec sleep 1000'", 1);
    await sandbox.stopAgent();
    const alive = "for name in service work; do kill -0 $(cat $name) 2>/dev/null && echo $name; done";
    expect((await container.exec(alive, { timeoutSeconds: 60 })).output).toBe("service\n");
  });
});
