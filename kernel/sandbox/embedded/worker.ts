import { parentPort } from "node:worker_threads";
import { interpret } from "./interpreter.ts";
import type { Job } from "./job.ts";

parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await interpret(job)));
parentPort?.postMessage("ready");
