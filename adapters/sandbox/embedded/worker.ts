import { parentPort } from "node:worker_threads";
import { DefenseInDepthBox } from "just-bash";
import { interpret } from "./interpreter.ts";
import type { Job } from "./job.ts";

// Left on for good. Putting the guards up and taking them down for each command costs a sixth of its time.
DefenseInDepthBox.getInstance(true).activate();

parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await interpret(job)));
parentPort?.postMessage("ready");
