import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { SandboxProvider } from "../../../kernel/sandbox/sandbox.ts";
import { COMPOSE_FILE } from "../../../kernel/task/stages.ts";
import type { Task } from "../../../kernel/task/task.ts";
import { refusing } from "../refusing.ts";
import { allowedVariables, resolveVariables } from "../variables.ts";
import { putFolder } from "./files.ts";
import { buildImage, type Image } from "./image.ts";
import { EmbeddedSandbox } from "./sandbox.ts";

/**
 * Runs tasks that need only files and shell tools in a simulated shell, which cannot reach the host or a network.
 * Unlike bash, it has no `trap`, `cmp` or `diff -r`, runs `&` in the foreground, barely waits in `sleep`, and keeps shell
 * options and arrays for one command. `sed` and `awk` drop a literal backslash from a replacement, `wc` and `uniq -c`
 * pad differently, and `ls -l` shows no modes.
 */
export function embeddedSandbox({ allowEnv }: { allowEnv?: readonly string[] } = {}): SandboxProvider {
  const allowed = allowedVariables(allowEnv);
  const images = new WeakMap<Task, Image>();

  function imageOf(task: Task): Image {
    const image = images.get(task) ?? withSettings(buildImage(task.environment.dir), task);
    images.set(task, image);
    return image;
  }

  function refusals(task: Task): string[] {
    if (task.metadata.embedded !== true)
      return ["[metadata] embedded = true is not set, so the task needs a container"];
    return imageOf(task).refusals;
  }

  async function open(task: Task): Promise<EmbeddedSandbox> {
    const { files, workdir, env } = imageOf(task);
    const exported = { ...env, ...resolveVariables(task.environment.env, allowed) };
    const shell = { cwd: workdir, exported, unexported: {}, lastStatus: 0, functions: new Map() };
    return new EmbeddedSandbox(files, shell, allowed);
  }

  return refusing({ name: "embedded", refusals, open }, allowed);
}

function withSettings(image: Image, { environment, stages }: Task): Image {
  const workdir = posix.resolve(image.workdir, environment.workdir ?? ".");
  putFolder(image.files, workdir);
  const users = stages.flatMap(({ agent, verifier }) => [agent.user, verifier.user]);
  const settings = {
    docker_image: environment.image,
    healthcheck: environment.healthcheck,
    user: users.some((user) => user !== undefined && user !== "root" && user !== "0"),
    "a separate verifier environment": stages.some(({ verifier }) => verifier.environment),
    "verifier.collect": stages.some(({ verifier }) => verifier.collect.length > 0),
    [COMPOSE_FILE]: existsSync(join(environment.dir, COMPOSE_FILE)),
    ".dockerignore": existsSync(join(environment.dir, ".dockerignore")),
  };
  const refusals = Object.entries(settings).flatMap(([name, isSet]) => (isSet ? [`${name} needs a container`] : []));
  return { ...image, workdir, refusals: [...refusals, ...image.refusals] };
}
