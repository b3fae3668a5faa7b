import { parentPort } from "node:worker_threads";
import { DefenseInDepthBox } from "just-bash";
import { interpret } from "./interpreter.ts";
import type { Invocation } from "./invocation.ts";

// Left on for good. Putting the guards up and taking them down for each command costs a sixth of its time.
DefenseInDepthBox.getInstance(true).activate();

parentPort?.on("message", async (invocation: Invocation) => parentPort?.postMessage(await interpret(invocation)));
parentPort?.postMessage("ready");
