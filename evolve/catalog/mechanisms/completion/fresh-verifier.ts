import { type Context, type Message, mechanism, type Tool } from "../contract.ts";

const ROLE =
  "Someone says that the task below is done. Find out whether it is. Run the project's own tests, if it has any, " +
  "and try each requirement yourself. Change nothing. Then call verdict.";

const TOOLS: Tool[] = [
  {
    name: "shell",
    description: "Runs a command in a fresh shell. It may take minutes.",
    parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
  },
  {
    name: "verdict",
    description: "Ends the check.",
    parameters: {
      type: "object",
      properties: {
        done: { type: "boolean" },
        faults: { type: "string", description: "Each fault that you saw, with the command that shows it." },
      },
      required: ["done"],
    },
  },
];

let refusals = 0;
let passed = false;

export default mechanism("completion", {
  id: "fresh-verifier",
  purpose: "Has a model that has not seen the work test it, and refuses a claim of done with the faults that it finds.",
  params: {
    refusals: { value: 2, min: 1, max: 5 },
    steps: { value: 10, min: 2, max: 40 },
    wait: { value: 600, min: 30, max: 1800 },
  },
  hooks: {
    async doneClaim(_, context) {
      if (passed || refusals >= context.params.refusals) return undefined;
      const faults = await faultsFound(context);
      passed = faults === undefined;
      if (passed) return undefined;
      refusals++;
      return { type: "refuse", reason: `Someone else has tested the work, and found:\n${faults}` };
    },
  },
});

/** A check that reaches no verdict finds nothing. It takes at most half of the time left, to leave some for mending. */
async function faultsFound(context: Context<"steps" | "wait">): Promise<string | undefined> {
  const { task, params, ask } = context;
  const end = Date.now() + ((task.timeoutSeconds - context.seconds) / 2) * 1000;
  const messages: Message[] = [
    { role: "system", text: ROLE },
    { role: "user", text: task.instruction },
  ];
  for (let step = 0; step < params.steps && Date.now() < end; step++) {
    const reply = await ask({ messages, tools: TOOLS });
    if (!reply?.calls.length) break;
    messages.push(reply);
    for (const { id, name, json } of reply.calls) {
      const { command, done, faults } = argumentsIn(json);
      if (name === "verdict") return done === false && faults ? String(faults) : undefined;
      const waitSeconds = Math.max(1, Math.min(params.wait, (end - Date.now()) / 1000));
      messages.push({ role: "tool", callId: id, name, text: await resultOf(command, waitSeconds, context) });
    }
  }
  return undefined;
}

async function resultOf(command: unknown, waitSeconds: number, { inspect }: Context): Promise<string> {
  if (typeof command !== "string") return "Call shell with a command.";
  const { output, exitCode } = await inspect(command, { waitSeconds, likeAgent: true });
  return `${output.slice(-6000)}\n[exit code ${exitCode ?? "none: it was stopped"}]`;
}

function argumentsIn(json: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(json) };
  } catch {
    return {};
  }
}
