import { mechanism } from "../contract.ts";

/** A habit that gives false confidence or wastes time, and how many sightings earn its hint. */
interface Risk {
  isIn(seen: { command: string; text: string; failed: boolean; running: boolean; task: string }): boolean;
  after: number;
  hint: string;
}

const RISKS: Risk[] = [
  {
    isIn: ({ command, failed }) =>
      !failed && /^\s*(test -[efsx]|\[ -[efsx]) |--help\s*$|py_compile|bash -n/.test(command),
    after: 2,
    hint: "Such checks show that a thing exists or parses, not that it works. Run it as the task will, and compare values.",
  },
  {
    isIn: ({ command, failed, task }) =>
      !failed &&
      /\b(curl|wget|nc)\b.*(localhost|127\.0\.0\.1)/.test(command) &&
      /remote|external|another (host|machine)/i.test(task),
    after: 1,
    hint: "This reached the service from its own machine only. The task speaks of other hosts: see which address it listens on.",
  },
  {
    isIn: ({ text, failed }) => failed && /command not found|No module named|Cannot find module/.test(text),
    after: 3,
    hint: "Programs or libraries keep turning out to be missing. Find out in one command what there is, and install the rest or do without.",
  },
  {
    isIn: ({ command, running }) => running && command !== "",
    after: 2,
    hint: "Another command has outlasted its wait. Try slow work on a small input first, or run it in the background with a log.",
  },
];

const SAME_ERROR =
  "The same error has now come three times, so the changes between have not touched its cause. Find that first.";

const sightings = new Map<Risk | string, number>();

export default mechanism("observation", {
  id: "hint-at-risks",
  purpose: "Watches the commands across steps for shallow checks and fruitless retries, and hints at each once.",
  order: 90,
  hooks: {
    afterTool({ call, text, exitCode, running = false }, { task }) {
      const failed = Boolean(exitCode);
      const seen = { command: String(call.args.command ?? ""), text, failed, running, task: task.instruction };
      const hints = RISKS.filter((risk) => risk.isIn(seen) && count(risk) === risk.after).map(({ hint }) => hint);
      const error = text.trimEnd().slice(-300).split("\n").at(-1)?.replace(/\d+/g, "0");
      if (failed && error && count(error) === 3) hints.push(SAME_ERROR);
      return hints.length > 0 ? [text.trimEnd(), ...hints.map((hint) => `[${hint}]`)].join("\n") : undefined;
    },
  },
});

function count(key: Risk | string): number {
  const times = (sightings.get(key) ?? 0) + 1;
  sightings.set(key, times);
  return times;
}
