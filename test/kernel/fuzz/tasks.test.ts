import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { planOf } from "../../../adapters/sandbox/compose/plan.ts";
import { baseImagesOf } from "../../../adapters/sandbox/container/images.ts";
import { buildImage } from "../../../adapters/sandbox/embedded/image.ts";
import { InputError } from "../../../kernel/support/errors.ts";
import { readTask } from "../../../kernel/task/read.ts";
import { runs, soup } from "../../support/fuzz.ts";
import { taskFolder } from "../task/fixture.ts";

const COMPOSE = "environment/docker-compose.yaml";
const long = (unit: string, length = 1e6) => unit.repeat(length / unit.length);
const examplesOf = (...texts: string[]) => texts.map((text): [string] => [text]);

/** A task whose file is written anew for each case. */
function varying(file: string, others = {}) {
  const dir = taskFolder(others);
  return (text: string) => {
    writeFileSync(join(dir, file), text);
    return dir;
  };
}

function readsOrNames(file: string, dir: string) {
  try {
    expect(readTask(dir).stages[0].agent.timeoutSeconds).toBeGreaterThan(0);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    expect((error as Error).message).toContain(file);
  }
}

test("any task.toml is read, or refused by name", () => {
  const write = varying("task.toml");
  const table = fc.constantFrom(
    "",
    "[agent]",
    "[verifier]",
    "[environment]",
    "[[steps]]",
    "[metadata]",
    "[task]",
    "[verifier.environment]",
    "[environment.healthcheck]",
  );
  const key = fc.constantFrom(
    "timeout_sec",
    "name",
    "user",
    "env",
    "memory",
    "network_mode",
    "artifacts",
    "collect",
    "min_reward",
    "family",
    "steps",
    "__proto__",
  );
  const value = fc.constantFrom(
    "0",
    "-1",
    "1.5",
    "nan",
    "inf",
    "99999999999999999999",
    '"2G"',
    '"a"',
    '""',
    '".."',
    "true",
    "[]",
    "[1]",
    '["a"]',
    "{}",
    '{ a = "b" }',
    "2020-01-01",
  );
  const settings = fc
    .array(fc.tuple(table, key, value), { maxLength: 3 })
    .map((rows) => rows.map(([t, k, v]) => `${t}\n${k} = ${v}\n`).join(""));
  const text = fc.oneof(settings, soup("[", "]", "agent", " = ", "1", '"""', ".", "{", "}"));
  const property = fc.property(text, (toml) =>
    readsOrNames(toml.includes("[[steps]]") ? "." : "task.toml", write(toml)),
  );
  fc.assert(property, {
    ...runs(80),
    examples: examplesOf(`[environment]\nmemory = "${long("1")}x"`, `a = ${long("[")}`),
  });
});

test("settings come back as they were written", () => {
  const write = varying("task.toml");
  const text = fc.string({ unit: "grapheme", maxLength: 5 });
  const property = fc.property(
    fc.double({ min: 0.001, max: 1e9, noNaN: true }),
    text,
    text,
    (timeout_sec, user, value) => {
      const { stages, environment } = readTask(
        write(stringify({ agent: { timeout_sec, user }, environment: { env: { A: value } } })),
      );
      expect([stages[0].agent, environment.env]).toMatchObject([{ timeoutSeconds: timeout_sec, user }, { A: value }]);
    },
  );
  fc.assert(property, runs(20));
});

test("any instruction is read, or refused by name", () => {
  const write = varying("instruction.md");
  const property = fc.property(soup("<!--", "-->", "# ", "canary", "Do it."), (text) =>
    readsOrNames("instruction.md", write(text)),
  );
  fc.assert(property, {
    ...runs(30),
    examples: examplesOf(`<!--${long("canary")}`, `#${long("canary")}\rx`, long("\n")),
  });
});

test("any Dockerfile gives an image of absolute paths and plain variables, or refusals", () => {
  const write = varying("environment/Dockerfile", { "environment/a/b": "" });
  const words = soup("a", "a/b", "/", ".", "..", " ", "=", "$A", "${", "}", "$", "[", "]", ",", "--from", " AS ");
  const lines = fc.array(
    fc.tuple(fc.constantFrom("FROM ", "COPY ", "COPY a ", "ENV ", "ENV A=", "WORKDIR ", "# "), words),
    { maxLength: 4 },
  );
  const property = fc.property(
    lines.map((rows) => rows.map((row) => row.join("")).join("\n")),
    (text) => {
      const context = join(write(`FROM a\n${text}`), "environment");
      const { files, env } = buildImage(context);
      expect([...files.keys()].filter((path) => !path.startsWith("/"))).toEqual([]);
      expect(Object.values(env).filter((value) => /native code|object Object/.test(value))).toEqual([]);
      expect(baseImagesOf(join(context, "Dockerfile")).filter((name) => /\s|\$/.test(name))).toEqual([]);
    },
  );
  const examples = examplesOf(
    `ENV A=a\n${"ENV A=$A$A\n".repeat(50)}`,
    `WORKDIR ${long("a/")}`,
    "ENV A=$constructor",
    `A${long(" ")}a\ra`,
  );
  fc.assert(property, { ...runs(80), examples });
});

test("any compose file gives a main service, or refusals", () => {
  const write = varying(COMPOSE, { "environment/folder/a": "", "environment/.env/pyvenv.cfg": "" });
  const { environment } = readTask(write(""));
  const key = fc.constantFrom(
    "image",
    "build",
    "command",
    "environment",
    "env_file",
    "depends_on",
    "healthcheck",
    "networks",
    "network_mode",
    "volumes",
    "cpus",
  );
  const text = fc.oneof(
    soup("${A:-", "}", "$", "service:", ":", "="),
    fc.constantFrom("folder", "main", "other", "Dockerfile", "1s"),
  );
  const value = fc.oneof(
    text,
    fc.array(text, { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("interval", "test", "context", "main"), text),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const services = fc.dictionary(fc.constantFrom("main", "other"), fc.dictionary(key, value, { maxKeys: 2 }));
  const file = fc.oneof(
    services.map((all) => JSON.stringify({ services: all })),
    soup("services:", "\n  main:", "- ", "&a ", "*a", "<<: ", "[", "{", "!!binary "),
  );
  const property = fc.property(file, (yaml) => {
    write(yaml);
    const { services: planned, refusals } = planOf(environment, {});
    return refusals.length > 0 || planned.some(({ name }) => name === "main");
  });
  const examples = examplesOf(
    "services: { main: { env_file: folder } }",
    "&a { services: *a }",
    `services: { main: { healthcheck: { interval: "${long("1", 1e5)}" } } }`,
  );
  fc.assert(property, { ...runs(80), examples });
});

test.each([
  ["instruction.md", 2 ** 20, /instruction.md: over the limit of 1 MiB/],
  ["task.toml", 2 ** 20, /task.toml: over the limit of 1 MiB/],
  ["environment/Dockerfile", 2 ** 20, /Dockerfile: over the limit of 1 MiB/],
  ["tests/data", 2 ** 30, /1 GiB outside environment/],
  ["environment/data", 2 ** 34, /over the limit of 16 GiB/],
])("%s past %i bytes is refused unread", (file, limit, message) => {
  const dir = taskFolder({ [file]: "" });
  truncateSync(join(dir, file), limit + 1);
  expect(() => readTask(dir)).toThrow(message);
});

test.each([
  [{ [COMPOSE]: " ".repeat(2 ** 17 + 1) }, "over the limit of 128 KiB"],
  [
    { [COMPOSE]: JSON.stringify({ services: Array.from({ length: 101 }, (_, n) => `s${n}`) }) },
    "services: over the limit of 100",
  ],
])("a compose file past a limit is refused (%#)", (files, reason) => {
  expect(planOf(readTask(taskFolder(files)).environment, {}).refusals).toEqual([expect.stringContaining(reason)]);
});

test("a folder in place of the instruction is refused by name", () => {
  const dir = taskFolder({ "instruction.md": undefined });
  mkdirSync(join(dir, "instruction.md"));
  expect(() => readTask(dir)).toThrow(/instruction.md: not a file/);
});
