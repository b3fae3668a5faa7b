import { expect, test } from "vitest";
import { Display } from "../../../adapters/sandbox/display.ts";

test.each([
  ["plain text, with its tabs and spaces", "a\tb  \n\n\nc", "a\tb  \n\n\nc"],
  ["colours and line ends", "\x1b[1;31mred\x1b[0m\r\n", "red\n"],
  ["a progress bar", "start\n 10% #\r 90% ####\rdone\x1b[K\n", "start\ndone\n"],
  ["backspaces", "ab\bc\n", "ac\n"],
  ["two bars that move the cursor up", "a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2\n"],
  ["a line wider than the display", `\r${"é ".repeat(400)}.\n`, `${"é ".repeat(400)}.\n`],
  ["a full-screen program that has left", "before\n\x1b[?1049hinside\x1b[?1049lafter\n", "before\nafter\n"],
  ["curses moving straight down", "\x1b[?1049h\x1b[1;50r\x1b[Hab\ncd", "ab\n  cd\n"],
  ["a code that asks for a billion repeats", "a\x1b[999999999b\x1b[999999999L\n", "a\n"],
])("shows %s", async (_, written, shown) => {
  expect(await new Display().show(written)).toBe(shown);
});

test("long output with a progress bar in it stays whole", async () => {
  const lines = Array.from({ length: 12_000 }, (_, index) => `${index}\n`).join("");
  expect(await new Display().show(`1%\r99%\n${lines}`)).toBe(`99%\n${lines}`);
});

test("a later look gives what changed, or the whole of a full screen", async () => {
  const display = new Display();
  expect(await display.show("fetching\n\r10%")).toBe("fetching\n10%\n");
  expect(await display.show("\r20%")).toBe("20%\n");
  expect(await display.show("")).toBe("");
  expect(await display.show("\x1b[?1049h\x1b[Hone\ntwo")).toBe("one\ntwo\n");
  expect(await display.show("\x1b[2;1HT")).toBe("one\nTwo\n");
});
