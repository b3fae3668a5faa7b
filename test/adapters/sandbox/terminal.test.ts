import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { containerSandbox } from "../../../adapters/sandbox/container/provider.ts";
import type { Sandbox } from "../../../kernel/sandbox/sandbox.ts";
import { verify } from "../../../kernel/sandbox/verify.ts";
import { DOCKERFILE, taskOf } from "../../kernel/task/fixture.ts";
import { describeContainers, engine } from "./engine.ts";
import { opened, press, run, typeAhead } from "./sandboxes.ts";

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
      await sandbox.stopAgent();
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

  describe("in an image with profiles", () => {
    const task = taskOf({
      "environment/Dockerfile": `${DOCKERFILE}ENV PATH=/image/bin:$PATH
RUN echo 'export PATH=/profile/bin:$PATH; echo Welcome' > /etc/profile.d/ours.sh
RUN echo '[ -z "$PS1" ] && return; export READS=x$READS' >> ~/.bashrc
RUN useradd other && mkdir /home/other && echo 'export READS=y$READS' > /home/other/.bashrc\n`,
    });
    const SHOW = "echo $READS $PATH";
    const SHOWN = /^x \/profile\/bin:\/image\/bin:/m;
    let sandbox: Sandbox;
    beforeAll(async () => {
      sandbox = await provider.open(task);
    });
    afterAll(() => sandbox.close());

    async function living(...names: string[]) {
      const script = `for name in ${names.join(" ")}; do grep -qs '^State:.[RS]' /proc/$(cat $name)/status && echo $name; done`;
      return (await sandbox.exec(script, { timeoutSeconds: 30 })).output.split("\n").filter(Boolean);
    }

    test("the shell is a login shell with a real TERM, and keeps the image's PATH", async () => {
      expect((await run(sandbox, `shopt -q login_shell && ${SHOW}`)).output).toMatch(SHOWN);
      expect((await run(sandbox, "tput colors")).output).toBe("256\n");
    });

    test("a look beside the terminal has the variables that the shell started with, and the tests do not", async () => {
      await run(sandbox, "export READS=changed");
      const look = await sandbox.exec(`${SHOW} $LORIMER_GREETING`, { timeoutSeconds: 30, likeTerminal: true });
      expect(look.output).toMatch(SHOWN);
      expect(look.output).toMatch(/ Welcome\n$/);
      expect((await sandbox.exec(SHOW, { timeoutSeconds: 30 })).output).toMatch(/^\/image\/bin:/);
    });

    test("a new shell has them too, and runs what was typed ahead", async () => {
      await typeAhead(sandbox, "sleep 0.2; kill -9 $$", 0);
      const { output } = await typeAhead(sandbox, SHOW);
      expect(output).toContain("exit code 137");
      expect(output).not.toContain("LORIMER");
      expect(output).toMatch(SHOWN);
    });

    test("a program that reads its input does not get the command that waits behind it", async () => {
      await typeAhead(sandbox, "read -r line; echo got $line", 0.05);
      await typeAhead(sandbox, "echo next", 0.05);
      expect((await press(sandbox, "Ada\n")).output).toMatch(/^got Ada\n.*\nnext\n$/);
    });

    test("does not wait out a program that only typing can move on, and waits for one that reads as it works", async () => {
      expect(await run(sandbox, "cat | sort", 3600)).toEqual({ output: "", running: true });
      expect(await press(sandbox, "b\na\n\x04")).toEqual({ output: "a\nb\n", exitCode: 0 });
      expect((await run(sandbox, "cat | { sleep 2.3; kill 0; }")).running).toBeUndefined();
    });

    test("shows a full-screen program's screen, and gives it the arrow keys that it asked for", async () => {
      const draw = "tput smcup; tput smkx; tput cup 1 2; printf 'menu'";
      expect((await begin(sandbox, `${draw}; read -rn3 key; tput rmcup; printf '%q\\n' $key`)).output).toBe(
        "\n  menu\n",
      );
      expect((await press(sandbox, "\x1b[A")).output).toBe("$'\\EOA'\n");
    });

    test("keys that a full-screen program left unread do not hold the terminal", async () => {
      await begin(sandbox, "stty -icanon; echo raw; head -c 1 >/dev/null; stty icanon");
      expect((await press(sandbox, "qq")).exitCode).toBe(0);
      expect(await typeAhead(sandbox, "echo next")).toEqual({ output: expect.stringMatching(/next\n$/), exitCode: 0 });
    });

    test("a foreground command goes on beside the tests, until a stop kills it and its workers", async () => {
      const job = (name: string) => `bash -c 'trap "" INT HUP; echo $$ > ${name}; exec sleep 1000'`;
      await sandbox.write(
        "work.sh",
        `${job("worker")} & setsid ${job("apart")} & (${job("orphan")} &); ${job("main")}`,
      );
      await typeAhead(sandbox, `${job("service")} & bash work.sh; touch rest`, 0);
      await typeAhead(sandbox, "touch queued", 0);
      const names = ["service", "worker", "apart", "orphan", "main"];
      await expect.poll(() => living(...names), { timeout: 10_000 }).toEqual(names);
      await sandbox.stopAgent();
      expect(await living(...names)).toEqual(["service"]);
      expect([await sandbox.read("rest"), await sandbox.read("queued")]).toEqual([undefined, undefined]);

      await typeAhead(sandbox, `${job("earlier")} &`);
      // A shell with much memory to free is slow to die, as any is on a busy machine.
      await run(sandbox, "printf -v ballast %100000000s");
      await typeAhead(sandbox, `${job("awaited")} & wait`, 0.1);
      await expect.poll(() => living("earlier", "awaited"), { timeout: 10_000 }).toHaveLength(2);
      await sandbox.stopAgent();
      expect(await living("service", "earlier", "awaited")).toEqual(["service", "earlier"]);
    });

    test("a user with no profile still has .bashrc read", async () => {
      await sandbox.enter?.({ ...task.stages[0].agent, user: "other" });
      expect((await run(sandbox, "echo $READS")).output).toBe("y\n");
    });
  });

  test("a command that is sent as the last one ends is not lost", async () => {
    const sandbox = await opened(provider, taskOf());
    for (let step = 0; step < 40; step++) {
      await run(sandbox, `sleep 0.00${step % 10}`, step % 2 ? 0 : 0.004);
      await expectWorking(sandbox);
    }
  });
});
