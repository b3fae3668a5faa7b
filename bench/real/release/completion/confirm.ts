import { mechanism } from "../contract.ts";

const QUESTION = "Are you sure? Your work will be graded and cannot be changed. To confirm, call task_complete again.";

export default mechanism("completion", {
  id: "confirm",
  purpose: "Asks the model to confirm a claim of done before it stands.",
  order: 100,
  group: "confirmation",
  hooks: {
    doneClaim(_claim, { messages }) {
      // The question stays open over replies in which nothing ran.
      const thisReply = messages.findLastIndex(({ role }) => role === "assistant");
      const last = messages
        .slice(0, thisReply)
        .findLast(({ role, text }) => role === "tool" || (role === "user" && text.includes(QUESTION)));
      return last?.text.includes(QUESTION) ? undefined : { type: "refuse", reason: QUESTION };
    },
  },
});
