/** The first words of a text, hashed into a set of 256 bits. The last element counts the bits that are set. */
export type Print = Int32Array;

const INTS = 8;
const WORDS = 32;

export function printOf(text: string): Print {
  const print = new Int32Array(INTS + 1);
  let hash = 0;
  for (let i = 0, words = 0; i <= text.length && words < WORDS; i++) {
    const code = i < text.length ? text.charCodeAt(i) : 0;
    if (isWordCharacter(code)) hash = Math.imul(hash + code, 0x9e3779b1);
    else if (hash !== 0) {
      const bit = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b) >>> 24;
      print[bit >> 5] = (print[bit >> 5] as number) | (1 << (bit & 31));
      hash = 0;
      words++;
    }
  }
  print[INTS] = sharedBits(print, print);
  return print;
}

/** The share of words that two texts have in common, from 0 to 1. */
export function similarity(a: Print, b: Print): number {
  const shared = sharedBits(a, b);
  const all = (a[INTS] as number) + (b[INTS] as number) - shared;
  return all === 0 ? 1 : shared / all;
}

/** The usual count of set bits without branches: this is the inner loop of alignment. */
function sharedBits(a: Print, b: Print): number {
  // Four counts, a byte each. None overflows, since a print has at most `WORDS` bits set.
  let counts = 0;
  for (let i = 0; i < INTS; i++) {
    let bits = (a[i] as number) & (b[i] as number);
    bits = (bits - ((bits >>> 1) & 0x55555555)) | 0;
    bits = ((bits & 0x33333333) + ((bits >>> 2) & 0x33333333)) | 0;
    counts = (counts + ((bits + (bits >>> 4)) & 0x0f0f0f0f)) | 0;
  }
  return Math.imul(counts, 0x01010101) >>> 24;
}

function isWordCharacter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 48 && code <= 57) || (code >= 65 && code <= 90) || code > 127;
}
