import { createHash, randomUUID } from "node:crypto";
import { Parser, type ReadEntry } from "tar";
import { MIB } from "../../../kernel/support/files.ts";
import { MAIN_SERVICE } from "../../../kernel/task/config.ts";
import { mustCall } from "../engine.ts";
import { type Change, digestOf, fingerprintOf, IGNORED, type Lifetime } from "../fingerprint.ts";
import { NOT_FOUND } from "../shell/launch.ts";
import { quote } from "../shell/quote.ts";
import type { Container } from "./archives.ts";
import { ROOT } from "./shells.ts";

export interface Process {
  pid: number;
  parent: number;
}

/** A larger file is compared byte for byte, and is never held in memory. */
const MAX_TEXT_BYTES = 16 * MIB;

/** A hash of what differs from the image. The engine does not track `volumes`, so all that is in them counts. */
export async function changedFiles(
  { deployment, shells }: Container,
  volumes: string[],
  from: number,
): Promise<string> {
  const channel = shells.of(ROOT);
  const diff = (await mustCall(deployment.engine, ["diff", deployment.nameOf(MAIN_SERVICE)])).split("\n");
  const inVolumes = volumes.length > 0 ? (await channel.request(`find ${volumes.map(quote).join(" ")}`)).output : "";
  const pathsOf = (mark: string): string[] => diff.filter((line) => line.startsWith(mark)).map((line) => line.slice(2));
  const added = new Set([...pathsOf("A"), ...inVolumes.toString().split("\n")]);
  const present = [...added, ...pathsOf("C")].filter((path) => path && !IGNORED.test(path)).sort();

  const lifetime: Lifetime = { from, to: Date.now() };
  const digests = pathsOf("D").map((path) => digestOf({ path, kind: "removed" }, lifetime));
  const parser = new Parser({
    onReadEntry: (entry) =>
      readChange(entry, (change) => {
        // A folder counts as changed whenever anything in it was.
        if (change.kind !== "folder" || added.has(change.path)) digests.push(digestOf(change, lifetime));
      }),
  });
  const { status } = await channel.request("tar -cf - --no-recursion -T -", {
    input: Buffer.from(present.join("\n")),
    onOutput: (bytes) => void parser.write(bytes),
  });
  // With no tar in the image nothing can be compared, so the state equals no other.
  return status === NOT_FOUND ? randomUUID() : fingerprintOf(digests);
}

/** Leaves out processes that have ended but were not yet waited for. */
export async function listProcesses({ shells }: Container): Promise<Process[]> {
  const script = `for file in /proc/[0-9]*/stat; do read -r stat <$file && echo "\${stat%% *} \${stat##*) }"; done`;
  const lines = (await shells.of(ROOT).request(script)).output.toString().matchAll(/^(\d+) [^ZX] (\d+)/gm);
  return [...lines].map(([, pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

function readChange(entry: ReadEntry, onChange: (change: Change) => void): void {
  const path = `/${entry.path}`.replace(/\/$/, "");
  const hash = entry.size > MAX_TEXT_BYTES ? createHash("sha256") : undefined;
  const chunks: Buffer[] = [Buffer.from(entry.linkpath ?? "")];
  entry.on("end", () => onChange({ path, kind: kindOf(entry), content: hash?.digest() ?? Buffer.concat(chunks) }));
  entry.on("data", (chunk) => void (hash ? hash.update(chunk) : chunks.push(chunk)));
}

function kindOf({ type, linkpath, mode = 0 }: ReadEntry): Change["kind"] {
  if (type === "Directory") return "folder";
  if (linkpath) return "link";
  return mode & 0o100 ? "executable" : "file";
}
