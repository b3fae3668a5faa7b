import { describe } from "vitest";
import { findChromium } from "../../bench/report/chromium.ts";

const isAbsent = findChromium() === undefined;
if (isAbsent && process.env.LORIMER_REQUIRE_BROWSER === "1")
  throw new Error("A browser is required, but no chromium is on PATH.");
if (isAbsent) console.warn("The browser tests are skipped: no chromium is on PATH.");

export const describeBrowser = describe.skipIf(isAbsent);
