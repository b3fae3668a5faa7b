import { MAIN_SERVICE } from "../../../kernel/task/config.ts";
import { isOffNetworks, type Service } from "../compose/plan.ts";
import { flags, mustCall, pairs } from "../engine.ts";
import type { Deployment } from "./deployment.ts";
import { OWNER_LABEL } from "./reaper.ts";

/** The options of the engine's `run` that give a service its name, limits, mounts and networks. */
export async function runFlags(deployment: Deployment, service: Service): Promise<string[]> {
  const isDocker = deployment.engine.kind === "docker";
  // Docker refuses a limit above the processors that it has.
  const maxCpus =
    isDocker && service.cpus ? Number(await mustCall(deployment.engine, ["info", "--format", "{{.NCPU}}"])) : Infinity;
  return [
    ...["--name", deployment.nameOf(service.name), "--label", OWNER_LABEL],
    // The engine would otherwise write every flood to its log, and wait before it kills a container.
    ...["--log-driver", "none", "--stop-timeout", "0"],
    // A fixed host name keeps a container's random id out of outputs and files.
    ...flags(
      "--hostname",
      service.network_mode?.startsWith("service:") ? undefined : (service.hostname ?? service.name),
    ),
    // Podman has this limit by default.
    ...flags("--pids-limit", isDocker ? 2048 : undefined),
    ...networkFlags(deployment, service),
    ...flags("--env", ...pairs(service.env)),
    ...flags("--user", service.user),
    ...flags("--workdir", service.name === MAIN_SERVICE && !service.command ? undefined : service.working_dir),
    ...flags("--entrypoint", service.entrypoint ? (service.entrypoint[0] ?? "") : undefined),
    ...flags("--cpus", service.cpus ? Math.min(service.cpus, maxCpus) : undefined),
    ...flags("--memory", service.mem_limit),
    ...flags("--shm-size", service.shm_size),
    ...flags("--tmpfs", ...service.tmpfs),
    ...flags("--cap-drop", ...service.cap_drop),
    ...flags(
      "--volume",
      ...service.volumes.map((volume) => (volume.includes(":") ? deployment.nameOf(volume) : volume)),
    ),
  ];
}

function networkFlags(deployment: Deployment, service: Service): string[] {
  if (isOffNetworks(service)) {
    return flags(
      "--network",
      service.network_mode?.replace(/^service:(.*)/, (_, name) => `container:${deployment.nameOf(name)}`),
    );
  }
  if (deployment.plan.networks.length === 0) {
    if (deployment.switchesNetwork) return ["--network", "bridge"];
    return deployment.plan.environment.network === "public" ? [] : ["--network", "none"];
  }
  return Object.entries(service.networks).flatMap(([name, { aliases }]) => {
    const options = [service.name, service.container_name, ...aliases].flatMap((alias) =>
      alias ? [`alias=${alias}`] : [],
    );
    const network =
      deployment.engine.kind === "docker" ? `name=${deployment.nameOf(name)},` : `${deployment.nameOf(name)}:`;
    return ["--network", network + options.join(",")];
  });
}
