import { InvalidArgumentError } from "commander";

// How flags' values are read, by `lorimer` and by an export's `run.mjs`.

const MAX_COUNT = 1_000_000;
const EXPONENTS: Record<string, number> = { "": 0, k: 3, K: 3, M: 6, B: 9 };
const SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export const positiveInteger = integers(1, MAX_COUNT);
export const wholeNumber = integers(0, MAX_COUNT);
export const attempts = integers(1, 1000);
export const port = integers(0, 65_535);
export const seed = integers(0, Number.MAX_SAFE_INTEGER);

export function integers(least: number, most: number): (text: string) => number {
  return (text) => {
    const isInRange = /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
    return isInRange ? Number(text) : refuse(`a whole number from ${least} to ${most.toLocaleString("en")}`);
  };
}

export function share(text: string): number {
  const value = scaled(text);
  return value > 0 && value <= 1 ? value : refuse("a number above 0 and up to 1");
}

/** Such as 20, $2.50 or 1k. */
export function money(text: string): number {
  const value = scaled(text.replace(/^\$/, ""));
  return value <= Number.MAX_SAFE_INTEGER ? value : refuse("dollars, such as 20 or 2.50");
}

/** Such as 500, 1_000 or 2.5M. */
export function amount(text: string): number {
  const value = scaled(text);
  return Number.isSafeInteger(value) ? value : refuse("a whole number such as 500, 200k or 2.5M");
}

/** In seconds, from such as 90, 90s or 1.5h. */
export function span(text: string): number {
  const seconds = secondsIn(text);
  return seconds > 0 && seconds <= MAX_COUNT ? seconds : refuse("a span such as 90s, 30m or 2h, of at most 11 days");
}

/** A span from now, which must have its unit, or a time. A time with no zone is local, and so is a bare date's midnight. */
export function moment(text: string): Date {
  const date = /[smhd]$/.test(text) ? new Date(Date.now() + 1000 * secondsIn(text)) : timeIn(text);
  // `lorimer.toml` can hold no year of five digits.
  return date.getUTCFullYear() <= 9999 ? date : refuse("a span such as 8h, or a time such as 2027-03-01T08:00");
}

/** Through an exponent, since 4.1 times a million is no whole number in floating point. */
function scaled(text: string): number {
  const [digits, unit] = partsOf(text);
  return Number(`${digits}e${EXPONENTS[unit]}`);
}

function secondsIn(text: string): number {
  const [digits, unit] = partsOf(text);
  return Number(digits) * (SECONDS[unit] ?? Number.NaN);
}

function partsOf(text: string): [digits: string, unit: string] {
  const [, digits = "NaN", unit = ""] = /^(\d[\d_]*(?:\.\d+)?|\.\d+)([a-zA-Z]?)$/.exec(text) ?? [];
  return [digits.replaceAll("_", ""), unit];
}

/** `Date` alone would guess at any text, and take February 31 for a day in March. */
function timeIn(text: string): Date {
  const [, day = "", time = "00:00", zone = ""] = TIME.exec(text) ?? [];
  const isDay = new Date(`${day}T00:00Z`).toJSON()?.startsWith(day) && day !== "";
  return new Date(isDay ? `${day}T${time}${zone}` : Number.NaN);
}

function refuse(wanted: string): never {
  throw new InvalidArgumentError(`Give ${wanted}.`);
}
