import { InvalidArgumentError } from "commander";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inert, inertJson } from "../../../kernel/support/text.ts";
import * as values from "../../../kernel/support/values.ts";
import { configText } from "../../../workspace/config.ts";
import { runs } from "../../support/fuzz.ts";

const { integers: _, ...readers } = values;
const { amount, moment, money, span } = readers;

test.each([
  [amount, "5M", 5_000_000],
  [amount, "4.1M", 4_100_000],
  [amount, "1_500", 1500],
  [money, "$2.50", 2.5],
  [span, "1.5h", 5400],
  [span, "90", 90],
  [values.seed, "0", 0],
  [moment, "2027-03-01", new Date(2027, 2, 1)],
  [moment, "2027-03-01T08:00", new Date(2027, 2, 1, 8)],
  [moment, "2027-03-01T08:00:00.000+02:00", new Date(Date.UTC(2027, 2, 1, 6))],
])("%o reads %s", (read, text, value) => expect(read(text)).toEqual(value));

test.each([
  [amount, "2.5"],
  [amount, "$5"],
  [amount, "5m"],
  [amount, "9".repeat(400)],
  [money, "2,50"],
  [money, "-1"],
  [values.attempts, "1001"],
  [values.port, "65536"],
  [moment, "8"],
  [moment, "2027-02-31T08:00"],
  [moment, "2027-soon"],
  [moment, "9999999d"],
])("%o refuses %s", (read, text) => expect(() => read(text)).toThrow(InvalidArgumentError));

test("any text is refused with advice, or read as a value that lorimer.toml can hold", () => {
  const pieces = [..."0019._$-+ :eTZkMBsmhd\n٣", "2027-03-01", "T08:00", "T25:61", "99999999", "0x", "Infinity"];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((some) => some.join(""));
  const settings = new Map([
    [amount, "max_tokens"],
    [money, "max_usd"],
    [moment, "deadline"],
  ]);
  const property = fc.property(fc.constantFrom(...Object.values(readers)), texts, (read, text) => {
    let value: unknown;
    try {
      value = read(text);
    } catch (error) {
      return error instanceof InvalidArgumentError && error.message.startsWith("Give ");
    }
    if (settings.has(read)) configText({ budget: { [settings.get(read)]: value } });
    return Number(value) >= 0 && Number(value) <= Number.MAX_SAFE_INTEGER;
  });
  fc.assert(property, runs(4000));
});

test("an amount means the same with and without its unit", () => {
  const property = fc.property(fc.nat(1e12), (count) => {
    return amount(`${(count / 1e3).toFixed(3)}k`) === count && amount(`${(count / 1e6).toFixed(6)}M`) === count;
  });
  fc.assert(property, runs(100));
});

test("no printed text keeps a control character, and JSON loses nothing", () => {
  const unit = fc.oneof(fc.nat(0xa0).map(String.fromCharCode), fc.constantFrom(..."\u202e\u2067\u200f\u061c\u2028"));
  const property = fc.property(fc.string({ unit }), (text) => {
    const json = inertJson({ [text]: text });
    expect(inert(text) + json).toMatch(/^[\n\t -~\xa0\u2400-\u241f\ufffd]*$/);
    expect(JSON.parse(json)).toEqual({ [text]: text });
  });
  fc.assert(property, runs(100));
});
