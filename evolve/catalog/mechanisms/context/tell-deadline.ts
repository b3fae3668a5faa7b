import { mechanism } from "../contract.ts";

const WARNINGS = [
  { share: 0.5, advice: "If the approach is not working, change it now." },
  { share: 0.8, advice: "Put your best result in place now, and start nothing slow." },
];

let warned = 0;

export default mechanism("context", {
  id: "tell-deadline",
  purpose: "Tells the model its time limit, and again when half and when most of it is gone.",
  order: 10,
  hooks: {
    taskStart: ({ system, user }, { task }) => ({
      system,
      user: `${user}\n\nYou have ${spoken(task.timeoutSeconds)}, your own thinking included. What is in place by then counts.`,
    }),

    stepStart(_, { seconds, task }) {
      const due = WARNINGS.filter(({ share }) => seconds >= share * task.timeoutSeconds);
      if (due.length === warned) return undefined;
      warned = due.length;
      return `You have about ${spoken(task.timeoutSeconds - seconds)} left. ${due.at(-1)?.advice}`;
    },
  },
});

function spoken(seconds: number): string {
  return seconds < 120 ? `${Math.floor(seconds)} seconds` : `${Math.floor(seconds / 60)} minutes`;
}
