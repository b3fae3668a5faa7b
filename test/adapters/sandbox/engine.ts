import { execFileSync } from "node:child_process";
import { describe } from "vitest";
import { inspectImage } from "../../../adapters/sandbox/container/images.ts";
import { findEngine } from "../../../adapters/sandbox/engine.ts";
import { BASE_IMAGE } from "../../kernel/task/fixture.ts";

export const engine = await findEngine();

const absence = !engine
  ? "no container engine answers"
  : !(await inspectImage(engine, BASE_IMAGE)) && `${BASE_IMAGE} is not pulled`;
if (absence && process.env.LORIMER_REQUIRE_CONTAINERS === "1")
  throw new Error(`Containers are required, but ${absence}.`);
if (absence) console.warn(`The container tests are skipped: ${absence}.`);

export const describeContainers = describe.skipIf(absence);

/** The containers, networks and volumes of a process. */
export function leftBy(pid: number) {
  const list = (...args: string[]) =>
    execFileSync(engine?.command ?? "", [...args, "--filter", "label=lorimer.owner"]).toString();
  return [
    ["ps", "-a"],
    ["network", "ls"],
    ["volume", "ls"],
  ]
    .flatMap((args) => list(...args, "--format", "{{.Labels}}").split("\n"))
    .filter((labels) => new RegExp(`lorimer.owner[=:]${pid}-`).test(labels));
}
