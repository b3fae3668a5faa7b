import { mechanism } from "../contract.ts";

let askedAt: number | undefined;

export default mechanism("completion", {
  id: "confirm",
  purpose: "Asks the model to confirm a claim of done before it stands.",
  order: 100,
  group: "confirmation",
  hooks: {
    doneClaim(_claim, { step }) {
      if (askedAt === step - 1) return undefined;
      askedAt = step;
      const reason =
        "Are you sure? Your work will be graded and cannot be changed. To confirm, call task_complete again.";
      return { type: "refuse", reason };
    },
  },
});
