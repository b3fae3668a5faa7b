import { expect, test } from "vitest";
import { digestOf } from "../../../adapters/sandbox/fingerprint.ts";

function digest(time: string, path: string, text: string) {
  const from = Date.parse(time);
  return digestOf({ path, kind: "file", content: Buffer.from(text) }, { from, to: from + 60_000 });
}

test.each([
  ["/app/log", "Thu Mar  5 10:00:07 UTC 2026", "Tue Nov 17 23:59:59 UTC 2026", true],
  ["/app/log", "[2026-03-05T10:00:07.123Z] up", "[2026-11-18T00:00:02.9Z] up", true],
  ["/app/log", "05/Mar/2026:10:00:07 +0000", "17/Nov/2026:23:59:59 +0000", true],
  ["/app/log", "at 10:00:07", "at 00:00:01", true],
  ["/app/log", "1772704807.25", "1794959999123", true],
  ["/app/log", "started, pid 51", "started, pid 78", true],
  ["/run/server.pid", "51\n", "78\n", true],
  ["/app/out", "/tmp/build.aX3k9Q", "/tmp/build.Zq8LmB", true],
  ["/app/count", "51\n", "78\n", false],
  ["/app/due", "2020-01-01 10:00:07", "2020-01-01 23:59:59", false],
  ["/app/due", "at 12:00:00", "at 13:00:00", false],
  ["/app/id", "1500000000", "1500000001", false],
  ["/app/out", "/tmp/data.backup", "/tmp/data.output", false],
  ["/app/out", "tmp_counter = 1", "tmp_results = 1", false],
])("in %s, %j and %j count as the same: %s", (path, first, second, isSame) => {
  expect(digest("2026-03-05T10:00Z", path, first) === digest("2026-11-17T23:59:30Z", path, second)).toBe(isSame);
});
