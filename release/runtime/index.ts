export { connectModel } from "../../adapters/model/connect.ts";
export { containerSandbox } from "../../adapters/sandbox/container/provider.ts";
export { embeddedSandbox } from "../../adapters/sandbox/embedded/provider.ts";
export { readHarness } from "../../kernel/harness/harness.ts";
export { readTask } from "../../kernel/task/read.ts";
export { runAgent } from "./agent.ts";
