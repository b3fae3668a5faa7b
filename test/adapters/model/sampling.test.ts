import { expect, test } from "vitest";
import { solverSettingsSchema } from "../../../adapters/model/settings.ts";
import { allowedServers, ownSettings } from "../../../adapters/queue/solver.ts";
import { BASH, OPENING, scripted } from "./support.ts";

const IMAGE = { mediaType: "image/png", base64: "AAAABBBB" };

async function sent(settings, request) {
  const { model, requests } = await scripted(() => ({ text: "Hi." }), settings);
  await model.complete({ messages: OPENING, tools: [BASH], seed: 0, ...request });
  return requests[0].body;
}

test.each([
  [{}, { temperature: 1.7, effort: "high" }, [1, undefined]],
  [{ temperature: 0.3, reasoning_effort: "medium" }, {}, [0.3, "medium"]],
  [{ temperature: 0.3, reasoning_effort: "medium" }, { temperature: 0.8, effort: "max" }, [0.8, "medium"]],
  [{ reasoning_effort: "high" }, { effort: "none" }, [undefined, "low"]],
  [{ reasoning_effort: "none" }, { effort: "high" }, [undefined, "none"]],
  [{ temperature_range: [0.2, 0.4], effort_range: ["low", "high"] }, { temperature: 0, effort: "max" }, [0.2, "high"]],
  [{ name: "openai/gpt-5", api: "chat" }, { temperature: 0.5 }, [undefined, undefined]],
])("with %j, a harness that asks for %j gets %j", async (settings, asked, expected) => {
  const { temperature, reasoning_effort } = await sent(settings, asked);
  expect([temperature, reasoning_effort]).toEqual(expected);
});

test.each(["chat", "responses", "messages"])("a tool's image reaches %s only if the model sees images", async (api) => {
  const messages = [
    ...OPENING,
    { role: "assistant", text: "", calls: [{ id: "a", name: "bash", json: "{}" }] },
    { role: "tool", callId: "a", name: "bash", text: "A plot.", images: [IMAGE] },
  ];
  expect(JSON.stringify(await sent({ api, images: true }, { messages }))).toMatch(/image\/png.*AAAABBBB/);
  const blind = JSON.stringify(await sent({ api }, { messages }));
  expect([blind.includes("AAAABBBB"), blind.includes("An image was left out")]).toEqual([false, true]);
});

test("a range must be in order, and a worker holds a helper's server to its own list", () => {
  expect(solverSettingsSchema.safeParse({ name: "a/b", effort_range: ["high", "low"] }).success).toBe(false);
  const settings = {
    name: "a/b",
    helper: { name: "a/c", base_url: "http://helper.invalid/v1", api_key_env: "THEIRS" },
  };
  expect(() => ownSettings(settings, allowedServers([]))).toThrow(/not allowed/);
  expect(ownSettings(settings, allowedServers(["http://helper.invalid=MINE"])).helper.api_key_env).toBe("MINE");
});
