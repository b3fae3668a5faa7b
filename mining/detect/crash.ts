import type { Ending } from "../../kernel/trial/trial.ts";
import { HOOKS, type HookName } from "../../modules/contract.ts";
import type { Detector } from "./detector.ts";
import { sightingOf } from "./rollout.ts";

/** Where an exception that names no hook point most likely came from. */
const CLUES: [HookName, RegExp][] = [
  ["beforeModel", /messages|context|summar|token/i],
  ["parse", /json|pars|validation/i],
  ["afterTool", /unicode|decod|codec|image/i],
  ["run", /tmux|send.?keys|command|terminal|shell|tool/i],
];
const HOOK_POINTS: readonly HookName[] = Object.values(HOOKS).flat();

export const CRASH_DETECTORS: Detector[] = [
  crashDetector(
    "beforeModel",
    "The history outgrows the model's context, and the rollout ends",
    (ending) => ending.type === "overflow",
  ),
  ...HOOK_POINTS.map((hook) =>
    crashDetector(
      hook,
      "The harness crashes",
      (ending) => ending.type === "crash" && hookOf(ending.reason ?? "") === hook,
    ),
  ),
];

function crashDetector(hook: HookName, summary: string, matches: (ending: Ending) => boolean): Detector {
  return {
    symptom: "harness-crash",
    hook,
    summary,
    advice:
      hook === "beforeModel"
        ? "Count tokens against the model's real limit, and shorten the history on an overflow."
        : "Handle the error, so that it costs a step and not the rollout.",
    find({ turns, ending }) {
      if (!ending || !matches(ending)) return [];
      const last = turns.at(-1);
      return [
        { ...(last ? sightingOf(last) : { step: 0, quote: "" }), suspects: ending.mechanism ? [ending.mechanism] : [] },
      ];
    },
  };
}

function hookOf(reason: string): HookName {
  const named = HOOK_POINTS.find((hook) => reason.includes(` in ${hook}: `));
  return named ?? CLUES.find(([, clue]) => clue.test(reason))?.[0] ?? "stepEnd";
}
