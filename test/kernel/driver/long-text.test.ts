import { expect, test } from "vitest";
import { embeddedSandbox } from "../../../adapters/sandbox/embedded/provider.ts";
import type { SandboxProvider } from "../../../kernel/sandbox/sandbox.ts";
import { commandsModel, testLab } from "../../support/lab.ts";
import { baselineWith, inserting } from "../../support/mechanisms.ts";
import { taskOf } from "../task/fixture.ts";

test("a hook's text comes back unchanged, whatever it holds", async () => {
  const texts = ["", "3 abc", "{}", "\uFEFFé😀", "nul\0", "half\ud83d", "\ud83d\0a", "\ufffd", "long".repeat(9999)];
  const giving = `order: 200, hooks: { afterTool: (_, { step }) => ${JSON.stringify(texts)}[step - 1] }`;
  const model = commandsModel(...texts.map(() => "true"));
  await testLab(model).trial(baselineWith(inserting("observation", "give", giving)), taskOf(), "1");
  const shown = model.requests[texts.length]?.messages.filter(({ role }) => role === "tool");
  expect(shown?.map(({ text }) => text)).toEqual(texts);
});

test("long outputs reach the mechanisms unchanged, whatever they hold and whichever came before", async () => {
  const outputs = ["a", "b", "b", 'é😀\n"\\', "nul\0", "half\ud83d.", "\uFEFFmark"].map((part) => part.repeat(20_000));
  const left = [...outputs, ...outputs];
  const open: SandboxProvider["open"] = async (task) =>
    Object.assign(await embeddedSandbox().open(task), { terminal: async () => ({ output: left.shift() ?? "" }) });
  const describing = `hooks: { afterTool: ({ text }, { fullOutput }) => JSON.stringify([text.length, text.slice(0, 9), text === fullOutput]) }`;
  const harness = baselineWith(inserting("observation", "describe", describing));
  for (const attempt of ["in a new isolate", "in a used one"]) {
    const model = commandsModel(...outputs.map(() => "true"));
    await testLab(model, { sandbox: { ...embeddedSandbox(), open } }).trial(harness, taskOf(), attempt);
    const shown = model.requests[outputs.length]?.messages.filter(({ role }) => role === "tool");
    expect(shown?.map(({ text }) => JSON.parse(text))).toEqual(
      outputs.map((text) => [text.length, text.slice(0, 9), true]),
    );
  }
});
