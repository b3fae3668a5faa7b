import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { sum, unique } from "../../../kernel/support/collections.ts";
import { sizeName } from "../../../kernel/support/files.ts";
import { MAIN_SERVICE } from "../../../kernel/task/config.ts";
import { MAX_UPLOAD_BYTES } from "../../../kernel/task/files.ts";
import { listUpload, strayLinkAt } from "../../../kernel/task/folder.ts";
import { COMPOSE_FILE } from "../../../kernel/task/stages.ts";
import type { Environment, Variables } from "../../../kernel/task/task.ts";
import { resolveVariables } from "../variables.ts";
import { type Compose, ComposeReader, LOG_MOUNT } from "./read.ts";
import { type ComposeService, serviceSchema } from "./schema.ts";

/** The containers of an environment. Without a compose file there is only the main one. */
export interface Plan {
  environment: Environment;
  /** Each comes after those that it depends on. */
  services: Service[];
  /** Empty when there are no sidecars. */
  networks: { name: string; isInternal: boolean }[];
  volumes: string[];
  /** A prebuilt image with no build files beside it gets `environment/` in its working directory. */
  uploadsContext: boolean;
  refusals: string[];
}

export interface Service extends ComposeService {
  name: string;
  source: ImageSource;
  env: Variables;
}

export function planOf(environment: Environment, allowed: Variables): Plan {
  const reader = new ComposeReader(environment, allowed);
  const compose = reader.read();
  const written = { [MAIN_SERVICE]: serviceSchema.parse({}), ...compose.services };
  const isRefused = reader.refusals.length > 0;
  const services = (isRefused ? [] : Object.entries(written)).map(([name, service]): Service => {
    const isMain = name === MAIN_SERVICE;
    const { cpus, memory } = service.deploy?.resources.limits ?? {};
    const hasOwnNetworks = Object.keys(service.networks).length > 0 || isOffNetworks(service);
    checkAccess(reader, compose, name, service);
    return {
      ...service,
      name,
      source: sourceOf(reader, name, service, isMain ? environment.image : undefined),
      env: {
        ...Object.assign({}, ...service.env_file.map((file) => reader.envFile(file))),
        ...reader.filled(service.environment),
        ...(isMain ? resolveVariables(environment.env, allowed) : {}),
      },
      cpus: service.cpus ?? cpus ?? (isMain ? environment.cpus : undefined),
      mem_limit:
        service.mem_limit ?? memory ?? (isMain && environment.memoryMb ? `${environment.memoryMb}m` : undefined),
      networks: hasOwnNetworks ? service.networks : { default: { aliases: [] } },
      volumes: service.volumes.filter((volume) => !volume.startsWith(LOG_MOUNT)),
    };
  });
  const networks = unique(services.flatMap((service) => Object.keys(service.networks))).map((name) => ({
    name,
    isInternal: environment.network === "no-network" || compose.networks[name]?.internal === true,
  }));
  const hasBuildFiles = ["Dockerfile", COMPOSE_FILE].some((file) => existsSync(join(environment.dir, file)));
  const uploadsContext = !hasBuildFiles && existsSync(environment.dir);
  if (uploadsContext) reader.refusals.push(...uploadRefusals(environment.dir));
  return {
    environment,
    services: inOrder(reader, services),
    networks: services.length > 1 || Object.keys(compose.networks).length > 0 ? networks : [],
    volumes: Object.keys(compose.volumes),
    uploadsContext,
    refusals: reader.refusals,
  };
}

/** Whether the service has no network, or uses another service's. */
export function isOffNetworks({ network_mode: mode }: ComposeService): boolean {
  return mode === "none" || mode?.startsWith("service:") === true;
}

export function dependenciesOf({ depends_on, network_mode }: ComposeService): string[] {
  return [...Object.keys(depends_on), ...(network_mode?.match(/(?<=^service:).*/) ?? [])];
}

function uploadRefusals(dir: string): string[] {
  const stray = strayLinkAt(dir, dirname(dir));
  if (stray) return [`the link ${stray} is broken or leads outside the task's folder`];
  const isTooLarge = sum(listUpload(dir).map(({ stats }) => stats.size)) > MAX_UPLOAD_BYTES;
  return isTooLarge ? [`an environment/ of over ${sizeName(MAX_UPLOAD_BYTES)} needs a Dockerfile that copies it`] : [];
}

function sourceOf(reader: ComposeReader, name: string, service: ComposeService, taskImage?: string): ImageSource {
  // Harbor builds the main service from `environment/` unless the task names an image.
  const isBuilt = service.build || (name === MAIN_SERVICE && !taskImage && !service.image);
  const image = taskImage ?? service.image;
  if (taskImage || !isBuilt) {
    if (!/^\w/.test(image ?? "")) reader.refuse(`services.${name} needs an image or a build`);
    return { type: "prebuilt", name: image ?? "" };
  }
  const { context = ".", dockerfile = "Dockerfile", args = {}, target } = service.build ?? {};
  const paths = { dockerfile: reader.pathOf(context, dockerfile), context: reader.pathOf(context) };
  return { type: "build", ...paths, args: reader.filled(args), target };
}

function checkAccess(reader: ComposeReader, compose: Compose, name: string, service: ComposeService): void {
  if (service.network_mode && service.network_mode !== "bridge" && !isOffNetworks(service)) {
    reader.refuse(`services.${name}.network_mode "${service.network_mode}" is not supported`);
  }
  for (const volume of service.volumes) {
    const [source = "", target] = volume.split(":");
    if (target !== undefined && source !== LOG_MOUNT && !Object.hasOwn(compose.volumes, source)) {
      reader.refuse(`services.${name}.volumes "${volume}" is a host mount; COPY the files into the image`);
    }
  }
  const names = [name, ...Object.keys(service.networks), ...Object.keys(compose.volumes)];
  for (const odd of names.filter((word) => !/^[\w.-]+$/.test(word))) reader.refuse(`"${odd}" is not a valid name`);
}

function inOrder(reader: ComposeReader, services: Service[]): Service[] {
  const ordered: Service[] = [];
  const isPlaced = (name: string): boolean => ordered.some((service) => service.name === name);
  while (ordered.length < services.length) {
    const next = services.find((service) => !isPlaced(service.name) && dependenciesOf(service).every(isPlaced));
    if (!next) {
      reader.refuse("depends_on goes in a circle or names an unknown service");
      break;
    }
    ordered.push(next);
  }
  return ordered;
}

export type ImageSource =
  | { type: "prebuilt"; name: string }
  | { type: "build"; context: string; dockerfile: string; args: Variables; target?: string };
