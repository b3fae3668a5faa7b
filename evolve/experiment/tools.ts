import { z } from "zod";
import { staticGate } from "../../gates/static.ts";
import { type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { opaqueId } from "../../mining/blind.ts";
import type { Candidate } from "../propose/proposer.ts";
import type { EntryOf } from "./ledger/entries.ts";
import { describeMinimized, minimize } from "./minimize.ts";
import type { Charge } from "./purse.ts";
import { perturbed, type Recording, type Rerun, recordingOf, replay } from "./replay.ts";
import type { Study } from "./study.ts";
import { canaryAmong, MAX_TARGETS, verifyEdit } from "./verify.ts";
import { testsView, trialView } from "./views.ts";

/** Minimizing takes dozens of replays, but none calls a model. */
const MINIMIZE_UNITS = 2;

const trial = z.string().describe("A trial's id.");

/** The experiments that cost units. Each is paid for before it runs, and what it shows goes into the ledger. */
export function experimentTools(study: Study, candidate: Candidate): ModelTool<never>[] {
  const { lab, purse, parent, module, tasks, trials, blind } = study.setup;

  async function experiment(
    source: EntryOf<"observation">["source"],
    charges: Charge[],
    run: () => Promise<string>,
  ): Promise<string> {
    if (!purse.pay(charges)) return `Not run: it costs more than is left (${purse.left()} units).`;
    const text = await run();
    const id = study.note({ type: "observation", source, text, edits: [], passed: {} });
    return `${text}\nKept as ${id}. Units left: ${purse.left()}.`;
  }

  function withRecording(
    id: string,
    use: (recording: Recording) => Promise<string> | string,
  ): Promise<string> | string {
    const found = study.trial(id);
    return found ? use(recordingOf(lab, found.task, found.trial)) : `${id} is no scored trial of this round.`;
  }

  function replayed(source: "replay" | "perturb", what: string, recording: Recording): Promise<string> {
    const view = ({ outcome, failedTests, same }: Rerun): string =>
      `${what} ${outcome}${testsView(recording.task, failedTests)}, ${same ? "as" : "unlike"} the trial itself.`;
    const key = hashOf(recording.trial.name, recording.steps);
    return experiment(source, [{ key, units: 1 }], async () => view(await candidate.wait(replay(lab, recording))));
  }

  async function verify(ids: string[]): Promise<string> {
    const edit = candidate.edit();
    const targets = [...new Set(ids)].flatMap((id) => study.task(id) ?? []);
    if (ids.some((id) => !study.task(id))) return "Targets must be tasks of this round's batch.";
    const checked = await staticGate({ parent, edit, module, tasks: [] });
    if (!checked.passed) return checked.reasons.join("\n");
    const canary = canaryAmong(tasks, trials, targets);
    const charges = [...targets, ...(canary ? [canary] : [])].map((task) => ({
      key: hashOf(edit, task.hash),
      units: 1,
    }));
    return experiment("verify", charges, async () => {
      const results = await candidate.wait(verifyEdit(lab, { parent, edit, targets, canary }));
      study.trials.push(...results.flatMap((result) => result.trials).filter(({ outcome }) => outcome !== "unscored"));
      const lines = results.map(({ role, task, result, fired, trials }) => {
        const rollouts = trials.map((one) => trialView(one, blind)).join("; ");
        return `${role} ${opaqueId("task", task)}: ${result}, the edit ${fired ? "fired" : "did not fire"} (${rollouts}).`;
      });
      return [`A draft of ${Object.keys(edit).join(", ")}:`, ...lines].join("\n");
    });
  }

  return [
    modelTool(
      "verify",
      "Rolls your draft out on failing tasks and on one passing canary. A target passes only if it does so twice. One unit a task.",
      z.object({ targets: z.array(z.string()).min(1).max(MAX_TARGETS).describe("Task ids.") }),
      ({ targets }) => verify(targets),
    ),
    modelTool(
      "replay",
      "Runs a trial's commands again, to see if its outcome follows from them. One unit.",
      z.object({ trial }),
      (args) => withRecording(args.trial, (recording) => replayed("replay", `Replayed, ${args.trial}`, recording)),
    ),
    modelTool(
      "perturb",
      "Replays a trial with one step's command replaced, or left out. One unit.",
      z.object({ trial, step: z.int().min(1).max(100_000), command: z.string().optional() }),
      ({ trial, step, command }) =>
        withRecording(trial, (recording) => {
          if (!recording.steps.some((recorded) => recorded.step === step)) return `Step ${step} ran no command.`;
          const what = `With step ${step} ${command ? `replaced by ${JSON.stringify(command.slice(0, 200))}` : "left out"}, ${trial}`;
          return replayed("perturb", what, perturbed(recording, step, command));
        }),
    ),
    modelTool(
      "minimize",
      `Cuts a failed trial to the fewest steps that fail the same tests. ${MINIMIZE_UNITS} units.`,
      z.object({ trial }),
      (args) =>
        withRecording(args.trial, (recording) => {
          if (recording.trial.outcome !== "failed") return `${args.trial} did not fail.`;
          return experiment("minimize", [{ key: hashOf(recording.trial.name), units: MINIMIZE_UNITS }], async () => {
            return `${args.trial}: ${describeMinimized(await candidate.wait(minimize(lab, recording)))}`;
          });
        }),
    ),
  ];
}
