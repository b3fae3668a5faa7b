import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { containerSandbox } from "../../../kernel/sandbox/container/provider.ts";
import type { Sandbox } from "../../../kernel/sandbox/sandbox.ts";
import { verify } from "../../../kernel/sandbox/verify.ts";
import { DOCKERFILE, taskOf } from "../task/fixture.ts";
import { describeContainers, engine } from "./engine.ts";
import { opened, press, run } from "./sandboxes.ts";

const provider = containerSandbox();

async function expectWorking(sandbox: Sandbox) {
  expect(await run(sandbox, "echo $((6 * 7))")).toEqual({ output: expect.stringMatching(/42\n$/), exitCode: 0 });
}

/** Starts a command, and returns once it has printed. */
async function begin(sandbox: Sandbox, command: string) {
  let result = await run(sandbox, command, 0.05);
  while (!result.output.trim()) result = await press(sandbox, "", 0.05);
  return result;
}

describeContainers("a container's terminal", () => {
  const images = [{ name: "with util-linux", build: "" }];
  if (engine?.kind === "podman")
    images.push({ name: "without script or tar", build: "RUN rm /usr/bin/script /usr/bin/tar" });

  describe.each(images)("$name", ({ build }) => {
    const task = taskOf({
      "environment/Dockerfile": `${DOCKERFILE}RUN echo 'export FROM_RC=yes; PS1="$ "' >> ~/.bashrc\n${build}`,
      "tests/test.sh": `sleep 1000 & cp beats before; cp ticks ticked; until ! cmp -s beats before; do sleep 0.05; done
        sleep 0.2; cmp ticks ticked && echo 1 > /logs/verifier/reward.txt`,
    });
    let sandbox: Sandbox;
    beforeAll(async () => {
      sandbox = await provider.open(task);
    });
    afterAll(() => sandbox.close());

    test("is a terminal, and has read .bashrc", async () => {
      expect((await run(sandbox, "test -t 0 && test -t 1 && echo $FROM_RC")).output).toBe("yes\n");
    });

    test("drives an interactive program", async () => {
      const program = `perl -e '$| = 1; print "name? "; print "hi $_" while <STDIN>; exit 5'`;
      expect(await begin(sandbox, program)).toEqual({ output: "name? ", running: true });
      expect(await press(sandbox, "Ada\n\x04")).toEqual({ output: "hi Ada\n", exitCode: 5 });
    });

    test("typed lines do not end the next command early", async () => {
      await press(sandbox, "true\ntrue\ntrue\necho 'half");
      expect(await run(sandbox, "sleep 0.1; (exit 9)")).toMatchObject({ exitCode: 9 });
    });

    test.each(["PS1='> '; PROMPT_COMMAND=:", "set -u; IFS=x; set +u; unset IFS", "exec 2>/dev/null", "kill -9 $$"])(
      "goes on after %s",
      async (command) => {
        expect((await run(sandbox, command)).running).toBeUndefined();
        await expectWorking(sandbox);
      },
    );

    test("a program that turns echo on does not show how commands are sent", async () => {
      await run(sandbox, "stty echo");
      expect((await run(sandbox, `echo one # ${"long ".repeat(300)}`)).output).toBe("one\n");
      await run(sandbox, "true");
      expect((await run(sandbox, "stty -a")).output).toContain(" -echo ");
    });

    test("killing every process costs one step", async () => {
      await run(sandbox, "kill -9 -1; sleep 1000", 0.3);
      await expectWorking(sandbox);
    });

    test("an endless flood costs one step", async () => {
      expect((await begin(sandbox, "yes")).running).toBe(true);
      await expectWorking(sandbox);
    });

    test("the tests find the agent's services up and the agent stopped", async () => {
      await run(sandbox, "(while :; do echo >> beats; echo noise; sleep 0.05; done) &");
      expect((await sandbox.state()).liveProcesses).toBe(true);
      await begin(sandbox, "while :; do echo >> ticks; echo tick; sleep 0.01; done");
      const waiting = press(sandbox, "", 1000);
      expect((await verify(task, sandbox)).rewards).toEqual({ reward: 1 });
      await waiting;
    });
  });

  test.concurrent.for([
    ["a program that ignores Ctrl-C", `bash -c 'trap "" INT; echo deaf; sleep 1000'`, "kept"],
    ["a shell that was replaced", `exec bash -c 'trap "" INT; echo deaf; while :; do read; done'`, ""],
  ] as const)("a new command ends %s", async ([, command, variable], { onTestFinished }) => {
    const sandbox = await opened(provider, taskOf(), onTestFinished);
    await begin(sandbox, `A=kept; ${command}`);
    expect((await run(sandbox, "echo [$A]")).output).toContain(`[${variable}]`);
  });

  test("a command that is sent as the last one ends is not lost", async () => {
    const sandbox = await opened(provider, taskOf());
    for (let step = 0; step < 40; step++) {
      await run(sandbox, `sleep 0.00${step % 10}`, step % 2 ? 0 : 0.004);
      await expectWorking(sandbox);
    }
  });
});
