import { mechanism } from "../contract.ts";

const REVIEW = `Review the work before it is graded. Settle each point with a command, not from memory.
1. Go through the task sentence by sentence: is each thing that it asks for there, under the very name, path and format?
2. As someone who writes tests: would it hold for other values, other sizes and empty input?
3. As someone who accepts the work: is anything changed or left behind that the task did not ask for? Keep all that the result needs.
4. As the person who asked: does it work when used as the task describes?
Mend what falls short, and then call task_complete again.`;

let asked = false;

export default mechanism("completion", {
  id: "review-before-done",
  purpose: "Answers the first claim of done with the task and a review to make from three points of view.",
  order: 100,
  group: "confirmation",
  hooks: {
    doneClaim(_, { task }) {
      // Asking again after each check would keep a careful model checking for ever.
      if (asked) return undefined;
      asked = true;
      return { type: "refuse", reason: `${REVIEW}\n\nThe task:\n${task.instruction}` };
    },
  },
});
