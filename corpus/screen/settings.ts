import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { readJson, writeJson } from "../../kernel/support/files.ts";
import type { Progress } from "../../kernel/support/format.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { type Benchmark, relativeDir } from "../manifest.ts";
import { corpusStateDir } from "../state.ts";
import { type Entry, readBenchmark } from "./entries.ts";
import { type Screening, screenTasks } from "./screen.ts";

const settingsSchema = z.object({
  against: z.array(z.string()),
  sentenceModel: z.union([z.string(), z.literal(false)]).optional(),
  threshold: z.number().optional(),
});
const storedSchema = settingsSchema.extend({ format: z.literal(1) });

/** A corpus remembers how it is screened and not what was found, so `review` and `split` never act on old results. */
export type ScreenSettings = z.infer<typeof settingsSchema>;

export async function screenWith(
  settings: ScreenSettings,
  tasks: readonly Entry[],
  progress?: Progress,
): Promise<Screening & { benchmarks: Benchmark[] }> {
  const lists = await Promise.all(
    settings.against.map(async (path) => ({ name: basename(resolve(path)), entries: await readBenchmark(path) })),
  );
  const benchmark = lists.flatMap(({ entries }) => entries);
  const benchmarks = lists.map(({ name, entries }) => ({
    name,
    tasks: entries.length,
    hash: hashOf(entries.map(({ id, instruction, hash }) => [id, hash ?? instruction])),
    semantic: settings.sentenceModel !== false,
  }));
  return { ...(await screenTasks(tasks, benchmark, { ...settings, progress })), benchmarks };
}

/** How the corpus was screened, if it was. Refuses to go on without a benchmark that has since gone. */
export function rememberedScreen(corpus: string): ScreenSettings | undefined {
  const settings = readSettings(corpus);
  const gone = settings?.against.find((path) => !existsSync(path));
  if (!gone) return settings;
  throw new InputError(
    `${corpus} was screened against ${gone}, which is gone.\n` +
      "Restore it, or name the benchmarks anew with lorimer corpus screen --forget.",
  );
}

/** Adds to the benchmarks of earlier screenings, unless told to `forget` them. Gives all that are remembered. */
export function rememberScreen(corpus: string, settings: ScreenSettings, forget: boolean): string[] {
  const earlier = forget ? [] : (readSettings(corpus)?.against ?? []);
  const against = unique([...earlier, ...settings.against.map((path) => resolve(path))]);
  const { sentenceModel: model, threshold } = settings;
  writeJson(settingsPath(corpus), {
    format: 1,
    against: against.map((path) => relativeDir(corpus, path)),
    sentenceModel: model && existsSync(model) ? resolve(model) : model,
    threshold,
  });
  return against;
}

function readSettings(corpus: string): ScreenSettings | undefined {
  if (!existsSync(settingsPath(corpus))) return undefined;
  const stored = readJson(settingsPath(corpus), storedSchema);
  return { ...stored, against: stored.against.map((path) => resolve(corpus, path)) };
}

function settingsPath(corpus: string): string {
  return join(corpusStateDir(corpus), "screen.json");
}
