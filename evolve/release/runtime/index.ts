export { readHarness } from "../../../kernel/harness/harness.ts";
export { connectModel } from "../../../kernel/model/connect.ts";
export { containerSandbox } from "../../../kernel/sandbox/container/provider.ts";
export { embeddedSandbox } from "../../../kernel/sandbox/embedded/provider.ts";
export { readTask } from "../../../kernel/task/read.ts";
export { runAgent } from "./agent.ts";
