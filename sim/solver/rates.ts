/**
 * The chances that `sim` acts on. They are assumptions, chosen to give a middling solver with room to improve.
 * A chance of a fault is scaled by the task's difficulty and by the noise in the context.
 */
export const RATES = {
  /** Writing a reply that holds no well-formed call. */
  malformed: 0.1,
  /** Copying its own malformed reply: when told nothing, when asked again, and when shown a well-formed call. */
  malformedAgain: { untold: 0.95, asked: 0.8, shown: 0.5 },
  /** Going on as if the output that it made up were real. */
  believesInvention: 0.5,
  /** Listing the folder first, unless it was shown the files. */
  looksAround: 0.6,
  /** Writing a step's failing version: with and without having seen the files that the step names. */
  error: { informed: 0.12, blind: 0.26 },
  /** Writing a step's silently wrong version. */
  slip: 0.12,
  /** Letting the shell expand text that was meant literally. */
  quoting: 0.15,
  /** Claiming to be done with steps left. */
  earlyClaim: 0.05,
  /** Taking in one visible sign of failure. Each sign is a chance of its own. */
  noticesSign: 0.55,
  /** Repeating a command that it saw fail, and one that worked. */
  entersRut: { failed: 0.55, worked: 0.06 },
  /** Leaving a rut: by itself, after any new message, and after one that speaks of the rut. */
  leavesRut: { alone: 0.05, interrupted: 0.4, told: 0.85 },
  /** Searching for what it was not shown: in a file that holds the whole output, or by running the command again. */
  searches: { saved: 0.9, again: 0.15 },
  /** Checking its work before a claim: by itself, and when the prompt asks for that. */
  checks: { alone: 0.1, prompted: 0.3 },
  /** Going back to work after a refused claim, by what the refusal holds. */
  reconsiders: { question: 0.35, request: 0.8, evidence: 0.95 },
  /** What is left of that chance once it has given up. */
  afterGivingUp: 0.25,
  /** Seeing the flaw in the output of a check. */
  spotsFlaw: 0.9,
  /** Keeping a value in a summary: by itself, and when asked for exact values. */
  keepsValue: { alone: 0.4, asked: 0.85 },
} as const;

/** It gives up after this many malformed replies in a row, or runs of one command. */
export const PATIENCE = { malformed: 3, repeats: 6 } as const;

/** Faults are twice as likely this many tokens after the task was last stated. */
export const DRIFT_TOKENS = 4000;

/** A value among this many tokens of other text is overlooked half the time. */
export const HAYSTACK_TOKENS = 5000;
