import { table } from "../../cli/terminal/output.ts";
import { baselineHarness } from "../../kernel/harness/harness.ts";
import { tokensOf } from "../../kernel/model/model.ts";
import { sum } from "../../kernel/support/collections.ts";
import { compact, percent } from "../../kernel/support/format.ts";
import { readTrials } from "../../kernel/trial/read.ts";
import { type Tally, tally } from "../../kernel/trial/trial.ts";
import { Budget } from "../../measure/budget.ts";
import { spendPath } from "../../workspace/caps.ts";
import { type EditEvent, type EvalEvent, readLog } from "../../workspace/log.ts";
import { points, times } from "../../workspace/wording.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface Findings {
  /** The base's whole rollouts, on tasks of every split. */
  base: Tally;
  /** What the budget counted. Its tokens are those of every role. */
  spent: { rollouts: number; tokens: number };
  /** The releases of the last merge. With none, `evaluation` is of the base beside itself. */
  releases: string[];
  evaluation?: EvalEvent;
  /** Each edit's last verdict. */
  edits: Omit<EditEvent, "diff">[];
  trials: number;
  /** The solver's tokens that were paid for. */
  paid: number;
  /** Continuations: the tokens that they inherited, which whole rollouts would have paid for again, and the rest. */
  forks: { trials: number; inherited: number; paid: number };
}

export function findingsOf(workspace: Workspace): Findings {
  const log = readLog(workspace);
  const edits = new Map(log.flatMap((event) => (event.type === "edit" ? [[event.id, event] as const] : [])));
  const trials = readTrials(workspace.trialsDir, workspace.config.reward).filter(({ model }) => model);
  const forks = trials.filter(({ fork }) => fork);
  const inherited = sum(forks.map(({ fork }) => (fork ? tokensOf(fork.inherited) : 0)));
  const paidFor = (some: typeof trials): number => sum(some.map(({ usage }) => tokensOf(usage))) - inherited;
  const { rollouts, tokens } = new Budget(spendPath(workspace)).spent;
  const { hash } = baselineHarness();
  return {
    base: tally(trials.filter(({ harness, fork }) => harness === hash && !fork)),
    spent: { rollouts, tokens },
    releases: log.findLast((event) => event.type === "merge")?.releases.map(({ name }) => name) ?? [],
    evaluation: log.findLast((event) => event.type === "eval"),
    edits: [...edits.values()].map(({ diff: _, ...edit }) => edit),
    trials: trials.length,
    paid: paidFor(trials),
    forks: { trials: forks.length, inherited, paid: paidFor(forks) },
  };
}

export function describeFindings(findings: Findings): string[] {
  const { base, spent, releases, evaluation, edits, trials, paid, forks } = findings;
  const rows = edits.map(({ module, proposer, title, verdict, gates, evidence }) => [
    ...[module, proposer, title, verdict],
    evidence ? `${evidence.reach.reached}/${evidence.reach.trials}` : "",
    evidence ? evidence.reach.step.toFixed(1) : "",
    evidence?.method ?? `stopped at ${gates.at(-1)?.gate}`,
    evidence?.passRate ? points(evidence.passRate) : "",
  ]);
  return [
    ...table([["module", "by", "edit", "verdict", "reach", "from step", "method", "effect"], ...rows]),
    `The base passed ${base.passed} of ${base.passed + base.failed} whole rollouts, and ${base.unscored} more were unscored.`,
    `The budget counted ${spent.rollouts} rollouts and ${compact(spent.tokens)} tokens of all roles.`,
    `${trials} trials paid for ${compact(paid)} tokens of the solver.`,
    `${forks.trials} were continuations, which paid for ${compact(forks.paid)} and inherited ${compact(forks.inherited)}.`,
    releases.length > 0 ? `Released: ${releases.join(", ")}.` : "Nothing was released.",
    ...(evaluation ? describeEvaluation(evaluation) : []),
  ];
}

function describeEvaluation({ base, release, change, tasks, families, verdict }: EvalEvent): string[] {
  const [before, after] = [base.score, release.score];
  return [
    `${release.name} against ${base.name} on ${tasks} sealed tasks of ${families} families: ${verdict}.`,
    `Pass rate ${percent(before.passRate)} to ${percent(after.passRate)}: ${points(change.passRate)}.`,
    `Tokens a rollout ${before.tokens.toFixed(0)} to ${after.tokens.toFixed(0)}: ${times(change.tokens)}.`,
  ];
}
