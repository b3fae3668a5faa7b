import { posix } from "node:path";
import { unique } from "../../kernel/support/collections.ts";
import { words } from "./commands.ts";
import type { Recipe } from "./recipe.ts";

export const GO: Recipe = {
  baseImage: "golang:1-bookworm",
  prelude: [],
  setup: "go mod download && { go test -vet=off -run '^$' ./... || true; }",
  runnable: /_test\.go$/,
  testCommand,
};

/** One test that panics ends its package's run, so those that have no result yet are run again, up to twice. */
function testCommand(files: readonly string[]): string {
  const packages = words(unique(files.map((path) => `./${posix.dirname(path)}`)));
  return `log=$(mktemp); ended=
for run in 1 2 3; do
  GOPROXY=off go test -v -vet=off -count=1 \${ended:+-skip "^($ended)\\$"} ${packages} 2>&1 | tee -a "$log"
  [ "$(grep -ac '^panic: ' "$log")" -ge $run ] || break
  ended=$(sed -nE 's/^--- [A-Z]+: ([^ ]+).*/\\1/p' "$log" | paste -sd '|')
done`;
}
