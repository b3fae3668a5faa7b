import { seedOf } from "../../kernel/support/hash.ts";
import { pick, seededRandom, shuffled } from "../../kernel/support/random.ts";
import { lines } from "./shell.ts";

const COLOURS = "amber azure coral ebony indigo ivory jade ochre olive russet sable teal".split(" ");
const BIRDS = "avocet bittern curlew dunlin egret falcon gannet heron kestrel osprey petrel plover".split(" ");
const PROJECTS = COLOURS.flatMap((colour) => BIRDS.map((bird) => `${colour}-${bird}`));
const WORDS =
  `acorn anvil barley basalt cactus canyon cedar cobalt comet dahlia fennel fjord garnet ginger glacier hazel
  juniper lagoon lantern lichen magnet maple meadow nectar nickel orchid pebble pepper quartz quince saffron spruce
  thistle timber tulip tundra velvet walnut willow zephyr`.split(/\s+/);

/** Each task of a family takes its own project name. */
export const MAX_PER_FAMILY: number = PROJECTS.length;

/** The seeded choices of one task. */
export interface Draw {
  project: string;
  /** Both ends included. */
  int(low: number, high: number): number;
  pick<T>(items: readonly T[]): T;
  shuffled<T>(items: readonly T[]): T[];
  /** A lower-case word that this task has not drawn before. There are 40. */
  word(): string;
  words(count: number): string[];
  hex(digits: number): string;
  times<T>(count: number, make: (index: number) => T): T[];
  /** Routine lines, 13 to 58 KB unless told, with the one that matters near the head, near the tail or in the middle. */
  bury(needle: Line, routine: Line, bytes?: number): string;
}

type Line = (index: number) => string;

export function drawFor(family: string, seed: number, index: number): Draw {
  const random = seededRandom(seedOf(family, seed, index));
  const unused = shuffled(WORDS, random);
  const draw: Draw = {
    project: shuffled(PROJECTS, seededRandom(seedOf(family, seed)))[index] as string,
    int: (low, high) => low + Math.floor(random() * (high - low + 1)),
    pick: (items) => pick(items, random),
    shuffled: (items) => shuffled(items, random),
    word: () => pick(unused.splice(0, 1), random),
    words: (count) => draw.times(count, draw.word),
    hex: (digits) => draw.times(digits, () => draw.int(0, 15).toString(16)).join(""),
    times: (count, make) => Array.from({ length: count }, (_, at) => make(at)),
    bury: (needle, routine, bytes = draw.int(13_000, 58_000)) => bury(draw, needle, routine, bytes),
  };
  return draw;
}

/** The time of day of a log's line, when lines come every seven seconds. */
export function clock(index: number): string {
  return new Date((8 * 3600 + index * 7) * 1000).toISOString().slice(11, 19);
}

function bury(draw: Draw, needle: Line, routine: Line, bytes: number): string {
  const rows: string[] = [];
  for (let room = bytes; room > 0; ) {
    const row = routine(rows.length);
    rows.push(row);
    room -= row.length + 1;
  }
  const middle = Math.floor((rows.length * draw.int(25, 75)) / 100);
  const at = draw.pick([draw.int(2, 20), rows.length - draw.int(2, 20), middle, middle, middle]);
  return lines(rows.with(at, needle(at)));
}
