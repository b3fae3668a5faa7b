import { join } from "node:path";
import { expect, test } from "vitest";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import { folderOf, taskOf } from "../../kernel/task/fixture.ts";
import { opened, run } from "./sandboxes.ts";

const provider = embeddedSandbox();
const task = taskOf();

test("a command that never yields costs one step, and holds up no other sandbox", async () => {
  const [stuck, other] = [await opened(provider, task), await opened(provider, task)];
  await run(stuck, "echo kept > file; cd /tmp");
  const order: string[] = [];
  const hung = run(stuck, "awk 'BEGIN { for (i = 0; i < 99999; i++) for (j = 0; j < 99999; j++) k++ }'", 6);
  const fine = run(other, "echo fine");
  await Promise.all([hung.then(() => order.push("hung")), fine.then(() => order.push("fine"))]);
  expect([order, (await hung).running]).toEqual([["fine", "hung"], true]);
  expect((await run(stuck, "cat ../app/file; pwd")).output).toBe("kept\n/tmp\n");
});

test("sandboxes that share a worker share nothing else", async () => {
  const [first, second] = [await opened(provider, task), await opened(provider, task)];
  await run(first, "touch mine; export A=1; readonly B=1; shopt -s nullglob; chmod 000 /bin/cat; rm -r /bin /usr");
  expect(await run(second, "B=2; echo * [$A] $B | cat")).toEqual({ output: "* [] 2\n", exitCode: 0 });
});

test("a file written after a sleep is newer than one written before it", async () => {
  const command = "for i in $(seq 20); do : > a; sleep 0.02; : > b; find . -name b -newer a; done";
  expect((await run(await opened(provider, task), command)).output).toBe("./b\n".repeat(20));
});

test("the host's files are out of reach", async () => {
  const secret = join(folderOf({ secret: "host" }), "secret");
  expect((await run(await opened(provider, task), `cat '${secret}'`)).output).toContain("No such file");
});

test.each([
  `-F'|' '{ print $2 }'`,
  `-F '|' -v n=2 '{ print $n }'`,
  `'BEGIN { FS = "|" } { print $2 }'`,
  "-F'|' -f program",
])("awk %s splits on the character", async (args) => {
  const command = `echo '{ print $2 }' > program; echo 'a|b.c' | awk ${args}`;
  expect((await run(await opened(provider, task), command)).output).toBe("b.c\n");
});
