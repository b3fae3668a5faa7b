import { mechanism, type Observation } from "../contract.ts";

const REQUEST =
  'List what this task requires of the finished work, in at most 12 lines that each start with "- ". ' +
  "Keep its exact paths, names and numbers. Add nothing, and do not solve it.";
const LOOK = /^\s*(cd|ls|cat|head|tail|grep|rg|find|wc|file|stat|pwd|which|sed -n|git (status|log|diff|show))\b[^>]*$/;
/** A step counts as a repeat if it is among this many before it, so that a cycle of several steps is seen too. */
const RECENT_STEPS = 6;

let requirements: { text: string; met: boolean }[] = [];
let recent: string[] = [];
let looks = 0;
let held = 0;

export default mechanism("loop", {
  id: "plan-and-guard",
  purpose: "Keeps the task's requirements in view, holds back done while any is open, and breaks off aimless work.",
  params: { holds: { value: 2, min: 1, max: 5 }, looks: { value: 8, min: 3, max: 30 } },
  tools: {
    check_off: {
      description: "Marks requirements as met. Use it once the output of a command has shown that they are.",
      parameters: {
        type: "object",
        properties: { numbers: { type: "string", description: "Their numbers in the checklist, such as: 1 3" } },
        required: ["numbers"],
      },
      run({ numbers }) {
        const named = (String(numbers).match(/\d+/g) ?? []).flatMap((number) => requirements[Number(number) - 1] ?? []);
        for (const requirement of named) requirement.met = true;
        return checklist();
      },
    },
  },
  hooks: {
    async sample({ step }, { task, ask, note }) {
      if (step === 1) {
        const answer = (await ask(`${task.instruction}\n\n${REQUEST}`)) ?? "";
        const lines = answer.match(/(?<=^\s*[-*] ).+/gm) ?? ["Everything that the task asks for."];
        requirements = lines.slice(0, 12).map((text) => ({ text, met: false }));
      }
      note(`The requirements (where they differ from the task, the task holds):\n${checklist()}`, { once: true });
      return undefined;
    },

    afterModel({ calls }, { params }) {
      const isBareClaim = calls.length === 1 && calls[0]?.name === "task_complete";
      if (!isBareClaim || requirements.every(({ met }) => met) || held >= params.holds) return undefined;
      held++;
      const text = `Not yet. Test each open requirement with a command, mend what fails, and call check_off.\n${checklist()}`;
      return { type: "say", text };
    },

    stepEnd({ observations }, { params }) {
      const ended = observations.filter(({ running }) => !running);
      if (ended.length === 0) return undefined;
      looks = ended.every(isLook) ? looks + 1 : 0;
      const key = JSON.stringify(ended.map(({ call, text }) => [call.name, call.args, text]));
      recent = [...recent.slice(-RECENT_STEPS), key];
      if (recent.filter((other) => other === key).length >= 3) {
        recent = [];
        return { type: "say", text: "That call has given the same result three times. Take another way." };
      }
      if (looks < params.looks) return undefined;
      looks = 0;
      const text = `For ${params.looks} steps you have only read. If you know enough, start on the first open requirement.`;
      return { type: "say", text };
    },
  },
});

function checklist(): string {
  return requirements.map(({ text, met }, index) => `${index + 1}. [${met ? "x" : " "}] ${text}`).join("\n");
}

function isLook({ call }: Observation): boolean {
  const parts = String(call.args.command ?? "")
    .replace(/2>\S+/g, "")
    .split(/&&|;|\n/);
  return parts.every((part) => LOOK.test(part));
}
