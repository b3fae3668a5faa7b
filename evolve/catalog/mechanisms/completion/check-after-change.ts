import { type Message, mechanism } from "../contract.ts";

const CHANGES =
  /(?<![\d&=<-])>>?\s*(?!\/dev\/|&)[\w./~"'$]|\b(sed -i|perl -\w*i|tee|mv|cp|rm|ln|mkdir|touch|chmod|patch|install|write_file)\b/;

let refusals = 0;

export default mechanism("completion", {
  id: "check-after-change",
  purpose: "Asks for a check of the work, and refuses a claim of done until one has followed the last change.",
  order: 100,
  group: "confirmation",
  params: { refusals: { value: 3, min: 1, max: 6 } },
  hooks: {
    doneClaim(_, { messages, task, params }) {
      const last = lastAction(messages);
      const looked = refusals > 0 && last !== undefined && !CHANGES.test(last);
      if (looked || refusals >= params.refusals) return undefined;
      refusals++;
      const request =
        "Not yet. Run a command that prints or tests the result, and compare its output with each requirement. " +
        "Fix whatever differs, and then call task_complete again.";
      return { type: "refuse", reason: refusals > 1 ? request : `${request}\n\nThe task:\n${task.instruction}` };
    },
  },
});

/** What the model called in the reply before its claim. Gives `undefined` if that was a claim too, or no call ran. */
function lastAction(messages: readonly Message[]): string | undefined {
  const replies = messages.flatMap((message, index) => (message.role === "assistant" ? [index] : []));
  const at = replies.at(-2) ?? messages.length;
  const reply = messages[at];
  if (reply?.role !== "assistant" || messages[at + 1]?.role !== "tool") return undefined;
  const written = reply.text.slice(Math.max(0, reply.text.indexOf("```")));
  const action = reply.calls.map(({ name, json }) => `${name} ${json}`).join("\n") || written;
  return action.includes("task_complete") ? undefined : action;
}
