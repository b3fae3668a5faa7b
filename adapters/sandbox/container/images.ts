import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { z } from "zod";
import { failedDownloadIn } from "../../../kernel/sandbox/rewards.ts";
import { unique } from "../../../kernel/support/collections.ts";
import { InfrastructureError } from "../../../kernel/support/errors.ts";
import { readText } from "../../../kernel/support/files.ts";
import { hashOf } from "../../../kernel/support/hash.ts";
import { hashEntries, listFolder } from "../../../kernel/task/folder.ts";
import type { Variables } from "../../../kernel/task/task.ts";
import type { ImageSource } from "../compose/plan.ts";
import { call, type Engine, flags, lastLines, pairs } from "../engine.ts";

export type Image = z.infer<typeof imageSchema>;

const PROXY_NAMES = ["http_proxy", "https_proxy", "ftp_proxy", "no_proxy", "all_proxy"].flatMap((name) => [
  name,
  name.toUpperCase(),
]);

const healthSchema = z.object({ Test: z.array(z.string()).nullish() }).nullish();
const imageSchema = z.object({
  Id: z.string(),
  Architecture: z.string(),
  Healthcheck: healthSchema,
  Config: z.object({
    User: z.string().nullish(),
    WorkingDir: z.string().nullish(),
    Entrypoint: z.array(z.string()).nullish(),
    Env: z.array(z.string()).nullish(),
    Volumes: z.record(z.string(), z.unknown()).nullish(),
    Healthcheck: healthSchema,
  }),
});

/** Gets each image once. A built image is tagged by its content, so it is found again by later runs and other tasks. */
export class Images {
  private readonly byName = new Map<string, Promise<Image>>();
  private readonly names = new WeakMap<ImageSource, string>();
  private readonly limit = pLimit(Math.min(4, availableParallelism()));

  constructor(
    private readonly engine: Engine,
    private readonly allowed: Variables,
  ) {}

  get(source: ImageSource, timeoutSeconds: number): Promise<Image> {
    const name = this.names.get(source) ?? nameOf(source);
    this.names.set(source, name);
    const known = this.byName.get(name);
    if (known) return known;
    const image = inspectImage(this.engine, name).then(
      (found) => found ?? this.limit(() => this.make(source, name, timeoutSeconds)),
    );
    this.byName.set(name, image);
    image.catch(() => this.byName.delete(name));
    return image;
  }

  /** Both engines hand the host's proxy settings, which may hold a password, to containers unless told not to. */
  proxyFlags(flag: "--env" | "--build-arg", image?: Image): string[] {
    const allowed = PROXY_NAMES.filter((name) => name in this.allowed);
    const passed = flags(flag, ...allowed.map((name) => `${name}=${this.allowed[name]}`));
    if (this.engine.kind === "podman") return ["--http-proxy=false", ...passed];
    const own = PROXY_NAMES.map((name) => image?.Config.Env?.find((pair) => pair.startsWith(`${name}=`)) ?? `${name}=`);
    return [...flags(flag, ...own), ...passed];
  }

  private async make(source: ImageSource, name: string, timeoutSeconds: number): Promise<Image> {
    const isPodman = this.engine.kind === "podman";
    // Podman does not take a short name to mean Docker Hub, but it does find such an image once it is here.
    for (const base of source.type === "build" && isPodman ? baseImagesOf(source.dockerfile) : []) {
      if (!(await inspectImage(this.engine, base))) await call(this.engine, ["pull", inFull(base)], { timeoutSeconds });
    }
    const args =
      source.type === "prebuilt"
        ? ["pull", inFull(name)]
        : [
            ...["build", "--force-rm", "--tag", name, "--file", source.dockerfile],
            ...(isPodman ? ["--format", "docker"] : []),
            ...this.proxyFlags("--build-arg"),
            ...flags("--build-arg", ...pairs(source.args)),
            ...flags("--target", source.target),
            source.context,
          ];
    const { timedOut, stdout, stderr } = await call(this.engine, args, { timeoutSeconds });
    const image = await inspectImage(this.engine, name);
    if (image) return image;
    // An outage shows well before the end, where the build only says that a package is missing.
    const said = [failedDownloadIn(`${stdout}\n${stderr}`), lastLines(stdout.toString()), lastLines(stderr)];
    const job = source.type === "build" ? `Building ${source.dockerfile}` : `Pulling ${name}`;
    throw timedOut
      ? new InfrastructureError(
          "EnvironmentStartTimeoutError",
          `${job} took over build_timeout_sec (${timeoutSeconds}).`,
        )
      : new InfrastructureError(
          "SandboxBuildFailedError",
          `${job} failed: ${unique(said.filter(Boolean)).join(" | ")}`,
        );
  }
}

/** Gives `undefined` if the engine does not have the image. */
export async function inspectImage(engine: Engine, name: string): Promise<Image | undefined> {
  const { ok, stdout } = await call(engine, ["image", "inspect", "--", name]);
  return ok ? imageSchema.parse(JSON.parse(stdout.toString())[0]) : undefined;
}

/** The images that `FROM` names outright. Earlier build stages are not among them. */
export function baseImagesOf(dockerfile: string): string[] {
  const lines = [
    ...readText(dockerfile).matchAll(/^[ \t]*FROM[ \t]+(?:--\S+[ \t]+)*(\w\S*)(?:[ \t]+AS[ \t]+(\S+))?/gim),
  ];
  const stages = new Set(["scratch", ...lines.map(([, , stage]) => stage?.toLowerCase())]);
  return lines.map(([, name = ""]) => name).filter((name) => !stages.has(name.toLowerCase()) && !name.includes("$"));
}

function nameOf(source: ImageSource): string {
  if (source.type === "prebuilt") return source.name;
  const context = hashEntries(listFolder(source.context, "keep"));
  return `localhost/lorimer:${hashOf(context, readText(source.dockerfile), source.args, source.target)}`;
}

function inFull(name: string): string {
  return /^(localhost|[^/]*[.:][^/]*)\//.test(name) ? name : `docker.io/${name}`;
}
