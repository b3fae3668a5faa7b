import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { digestOf } from "../../../adapters/sandbox/fingerprint.ts";
import { CappedOutput } from "../../../adapters/sandbox/output.ts";
import { commandLine, withoutEcho } from "../../../adapters/sandbox/shell/launch.ts";
import { Markers } from "../../../adapters/sandbox/shell/markers.ts";
import { quote } from "../../../adapters/sandbox/shell/quote.ts";
import { failedDownloadIn, failedTestsIn, readRewards } from "../../../kernel/sandbox/rewards.ts";
import { MAX_OUTPUT_BYTES, type Sandbox } from "../../../kernel/sandbox/sandbox.ts";
import { InfrastructureError } from "../../../kernel/support/errors.ts";
import { runs, soup } from "../../support/fuzz.ts";

/** At this length, a reader whose time grows with the square would take minutes. */
const long = (unit: string) => unit.repeat(1e6 / unit.length);

test("markers are found wherever the stream is cut", () => {
  let heard = "";
  const markers = new Markers(
    (bytes) => (heard += bytes.toString("latin1")),
    (words) => (heard += `<${words}>`),
  );
  const marker = execFileSync("bash", ["-c", markers.print("a 1")]).toString();
  const parts = fc.array(fc.constantFrom(marker, "\x1e", marker.slice(0, 6), ";", "xyz\n", "\xff\0"));
  const property = fc.property(parts, fc.integer({ min: 1, max: 40 }), (pieces, size) => {
    const stream = Buffer.from(`${pieces.join("")}.`, "latin1");
    heard = "";
    for (let at = 0; at < stream.length; at += size) markers.feed(stream.subarray(at, at + size));
    expect(heard).toBe(stream.toString("latin1").replaceAll(marker, "<a,1>"));
  });
  fc.assert(property, runs(100));
});

test("bash reads quoted text as it was, but for NUL", () => {
  const texts = fc.sample(soup("$(a)", "`", "!", "\\", "'", "\x03", "ü".repeat(500)), runs(60));
  const printed = execFileSync("bash", {
    input: texts.map((text) => `printf '%s\\0' ${quote(text)}\n`).join(""),
    maxBuffer: 2 ** 28,
  });
  expect(printed.toString().split("\0").slice(0, -1)).toEqual(
    texts.map((text) => text.replaceAll("\0", "").toWellFormed()),
  );
});

test("the echo of any command is taken out of any output, and nothing else is", () => {
  const text = soup("builtin . ", "$'a'", "'", "x".repeat(400));
  const property = fc.property(text, text, text, fc.boolean(), (before, command, after, resets) => {
    expect(withoutEcho(before + commandLine(command, 1e6, resets) + after)).toBe(before + after);
  });
  fc.assert(property, runs(100));
  const unended = long(commandLine("a", 1, false).trim());
  expect(withoutEcho(unended)).toHaveLength(unended.length);
});

test("of a stream in any pieces, the head and the tail are kept and the rest is counted", () => {
  const half = MAX_OUTPUT_BYTES / 2;
  const property = fc.property(
    fc.array(fc.constantFrom(0, 1, half - 1, half, 15 * half), { maxLength: 5 }),
    (sizes) => {
      const [output, chunks] = [new CappedOutput(), sizes.map((size, index) => Buffer.alloc(size, `${index}ab`))];
      for (const chunk of chunks) output.add(chunk);
      const all = Buffer.concat(chunks).toString();
      const cut = `${all.slice(0, half)}\n[... ${all.length - 2 * half} bytes left out ...]\n${all.slice(-half)}`;
      return output.take() === (all.length > 2 * half ? cut : all) && output.take() === "";
    },
  );
  fc.assert(property, runs(20));
});

function rewardsIn(kind: string, text: string) {
  return readRewards({ read: async (path) => (path.endsWith(kind) ? text : undefined) } as Sandbox);
}

test("a reward comes back as it was written", async () => {
  const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const property = fc.asyncProperty(finite, async (reward) => {
    expect(await rewardsIn("txt", ` ${reward}\r\n`)).toEqual({ reward });
    expect(await rewardsIn("json", JSON.stringify({ reward }))).toEqual({ reward });
  });
  await fc.assert(property, runs(50));
});

test("any reward file gives finite numbers, or leaves the trial unscored", async () => {
  const text = soup("1", "0", ".", "e", "-", "999", "{", "}", '"reward":', "true", "NaN", ",");
  const property = fc.asyncProperty(fc.constantFrom("txt", "json"), text, (...file) =>
    rewardsIn(...file).then(
      (rewards) => Object.values(rewards).every(Number.isFinite),
      (error) => error instanceof InfrastructureError && error.message.length < 1000,
    ),
  );
  await fc.assert(property, {
    ...runs(100),
    examples: [
      ["txt", `${long("1")}x`],
      ["json", long("[")],
    ],
  });
});

test("what is read from the tests' output is in it", () => {
  const output = soup("FAILED ", "ERROR ", "t.py::a", " - ", "curl: (6) ", "astral.sh", "1 passed");
  const property = fc.property(output, (text) =>
    [...failedTestsIn(text, text), failedDownloadIn(text) ?? ""].every((part) => text.includes(part)),
  );
  fc.assert(property, {
    ...runs(100),
    examples: ["ERROR ", "curl: (6) a", " - "].map((unit): [string] => [`FAILED ${long(unit)}`]),
  });
});

test.each([
  ["", "\n"],
  ["pid", " "],
  ["/tmp/", "_"],
  ["", "1"],
])("a file of %j and a million of %j is compared at once", (start, unit) => {
  const digest = (end: string) =>
    digestOf({ path: "/a.lock", kind: "file", content: Buffer.from(start + long(unit) + end) }, { from: 0, to: 1 });
  expect(digest("x")).not.toBe(digest("y"));
});
