import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { groupBy } from "../../kernel/support/collections.ts";
import { InputError, messageOf, StoppedError } from "../../kernel/support/errors.ts";
import { checked, parseJson, readText } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";

const HARBOR_REGISTRY = "https://raw.githubusercontent.com/laude-institute/harbor/main/registry.json";

export interface DatasetOptions {
  /** Where datasets are kept. One that is here is not fetched again. */
  cacheDir: string;
  /** The URL or path of a `registry.json`. Left out, it is Harbor's. */
  registry?: string;
}

type Dataset = z.infer<typeof registrySchema>[number];
type Entry = Dataset["tasks"][number];

const registrySchema = z.array(
  z.object({
    name: z.string(),
    version: z.string(),
    tasks: z.array(
      z.object({
        name: z.string(),
        git_url: z.string().nullish(),
        git_commit_id: z.string().nullish(),
        path: z.string(),
      }),
    ),
  }),
);

/** Gives a folder that holds the tasks of `name@version`. With no version it takes "head", else the highest. */
export async function fetchDataset(
  spec: string,
  { cacheDir, registry = HARBOR_REGISTRY }: DatasetOptions,
): Promise<string> {
  const [name = "", version] = spec.split(/@(.*)/);
  if (name.includes("/")) {
    throw new InputError(
      `${spec} is a Harbor Hub package. Get it with "harbor download ${spec}" and give its folder with -p.`,
    );
  }
  const dirOf = (found: string): string =>
    resolve(cacheDir, `${folderName(name)}@${folderName(found)}-${hashOf(registry).slice(0, 8)}`);
  if (version && existsSync(dirOf(version))) return dirOf(version);
  const dataset = choose(await readRegistry(registry), name, version);
  const dir = dirOf(dataset.version);
  if (existsSync(dir)) return dir;

  // The folder gets its name only when it is whole, so a kill leaves nothing that looks like a dataset.
  mkdirSync(cacheDir, { recursive: true });
  const staging = mkdtempSync(resolve(cacheDir, ".fetching-"));
  try {
    const groups = groupBy(dataset.tasks, (entry) => hashOf(entry.git_url, entry.git_commit_id));
    for (const [key, entries] of groups) {
      const root = await checkOut(entries, join(staging, key), registry);
      for (const entry of entries) place(entry, root, join(staging, "tasks"));
    }
    if (!existsSync(dir)) renameSync(join(staging, "tasks"), dir);
    return dir;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

async function readRegistry(registry: string): Promise<Dataset[]> {
  if (!isRemote(registry) && !existsSync(registry)) throw new InputError(`${registry}: no such registry file.`);
  const text = isRemote(registry) ? await download(registry) : readText(registry);
  return checked(registrySchema, parseJson(text, registry), registry);
}

async function download(url: string): Promise<string> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(120_000) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.text();
  } catch (error) {
    throw new StoppedError(
      `Could not read the registry ${url} (${messageOf(error)}). Check the address and try again.`,
    );
  }
}

function choose(datasets: Dataset[], name: string, version: string | undefined): Dataset {
  const named = datasets.filter((dataset) => dataset.name === name);
  if (named.length === 0) throw new InputError(`The registry has no dataset named "${name}".`);
  const rank = ({ version }: Dataset): string => (/^v?\d/.test(version) ? `1 ${version}` : `0 ${version}`);
  const highest = named.toSorted((a, b) => rank(a).localeCompare(rank(b), "en", { numeric: true })).at(-1);
  const dataset = named.find((each) => each.version === (version || "head")) ?? (version ? undefined : highest);
  if (!dataset)
    throw new InputError(`${name} has no version ${version}. It has ${named.map((each) => each.version).join(", ")}.`);
  if (dataset.tasks.length === 0) throw new InputError(`${name}@${dataset.version} has no tasks.`);
  return dataset;
}

/** Fetches only the entries' folders, at their commit. Gives the folder that their paths start from. */
async function checkOut(entries: Entry[], dir: string, registry: string): Promise<string> {
  const { git_url: url, git_commit_id: commit, name } = entries[0] as Entry;
  if (!url && !isRemote(registry)) return ".";
  const outside = entries.find(({ path }) => /^\/|(^|\/)\.\.(\/|$)|\n/.test(path));
  if (!url || outside)
    throw new InputError(`${registry}: the task ${outside?.name ?? name} is not inside a git repository.`);
  mkdirSync(dir);
  const git = execa({ cwd: dir, env: { GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file" } });
  try {
    await git("git", ["init", "--quiet"]);
    await git("git", ["remote", "add", "--", "origin", url]);
    const paths = entries.map(({ path }) => path);
    if (!paths.includes("."))
      await git("git", ["sparse-checkout", "set", "--cone", "--stdin"], { input: paths.join("\n") });
    await git("git", ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "--", "origin", commit ?? "HEAD"]);
    await git("git", ["-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD"]);
  } catch (error) {
    throw new StoppedError(
      `Could not fetch ${url}: ${
        messageOf(error)
          .trim()
          .split("\n")
          .find((line) => /^fatal/.test(line)) ?? "is git installed?"
      }`,
    );
  }
  return dir;
}

function place({ name, path }: Entry, root: string, tasksDir: string): void {
  const source = resolve(root, path);
  // In a repository, a link on the way to the task could lead to a folder of the host.
  if (!existsSync(source) || (root !== "." && realpathSync(source) !== resolve(realpathSync(root), path))) {
    throw new InputError(`The registry's task ${name} is not at ${path}.`);
  }
  // Harbor names a task after its folder. Two of one name are both kept, so that reading them reports it.
  const folder = path === "." ? folderName(name) : basename(source);
  const free = join(tasksDir, existsSync(join(tasksDir, folder)) ? hashOf(source) : "", folder);
  mkdirSync(dirname(free), { recursive: true });
  cpSync(source, free, { recursive: true, verbatimSymlinks: true, filter: (file) => file !== join(source, ".git") });
}

function folderName(name: string): string {
  return name.replace(/^\.|[^\w.+-]/g, "_");
}

function isRemote(registry: string): boolean {
  return /^https?:\/\//.test(registry);
}
