import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "cap-output",
  purpose: "Shows the head and the tail of a long output.",
  order: 50,
  group: "output-cap",
  params: { bytes: { value: 10_000, min: 1000, max: 100_000 } },
  hooks: {
    afterTool({ text }, { params }) {
      if (text.length * 3 <= params.bytes) return undefined;
      const half = Math.floor(params.bytes / 2);
      const head = fit(half, (length) => text.slice(0, length));
      const tail = fit(half, (length) => text.slice(-length));
      const omitted = text.length - head.length - tail.length;
      return omitted > 0 ? `${head}\n[... ${omitted} characters omitted ...]\n${tail}` : undefined;
    },
  },
});

/** The longest piece, or nearly, that takes at most `bytes` in UTF-8. */
function fit(bytes: number, take: (length: number) => string): string {
  let piece = take(bytes);
  for (let size = utf8Size(piece); size > bytes; size = utf8Size(piece)) {
    piece = take(Math.floor((piece.length * bytes) / size));
  }
  return piece;
}

/** The isolate has no `TextEncoder`, and a loop over characters is slow there. */
function utf8Size(text: string): number {
  return unescape(encodeURI(text.replace(/[\ud800-\udfff]/g, "\u00e9"))).length;
}
