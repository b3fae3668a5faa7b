import {
  claimsOf,
  contentsOf,
  type EvalEvent,
  labels,
  type MergeEvent,
  points,
  type RaceResult,
  type Score,
  type Sealing,
  STANDINGS,
  signed,
  times,
  UNMEASURED,
} from "../../index.ts";
import { compact, counted, dollars, percent } from "../../kernel/support/format.ts";
import { type Line, styled, table } from "./output.ts";

const RIVAL_VERDICTS = {
  better: "better",
  worse: "worse",
  "not shown": "no difference shown",
  withheld: "no verdict, since the unscored counts differ by more than chance",
};

const RACE_ENDINGS: Record<string, string> = {
  epochs: "all epochs are done",
  plateau: "nothing more to try",
  budget: "the budget ran out",
  probed: "had one turn; other modules looked more promising",
  unprobed: "had no turn: the budget ran out",
};

export function describeMerge(merge: MergeEvent): Line[] {
  const { releases, unmeasured } = merge;
  const sample = unmeasured ? UNMEASURED : `${counted(merge.tasks, "validation task")}, 95% intervals by family`;
  return [
    [styled("bold", "merge: "), `${sample}${labels(merge)}`],
    ...(unmeasured ? [] : describeDesign(merge)),
    ...merge.conflicts.map(({ paths, resolution }) => `  conflict  ${paths.join(", ")}: ${resolution}`),
    ...merge.dropped.map(({ paths, reason }) => `  dropped  ${paths.join(", ")}: ${reason}`),
    ...merge.integration.filter(({ accepted }) => accepted).map(({ title }) => `  integrated  ${title}`),
    ...describeFinalists(merge),
    releases.length > 0
      ? `Tagged ${releases.map(({ tag }) => tag).join(", ")}. Only eval can show whether they gain on unseen tasks.`
      : "Nothing beats the base, so nothing is released.",
  ];
}

function describeDesign({ design, effects, interactions }: MergeEvent): string[] {
  if (design.modules.length === 0) return [];
  if (design.blocks === 0)
    return ["  too few rollouts to try combinations of the modules, so only whole harnesses were measured"];
  const all = 2 ** design.modules.length;
  const kind = design.cells < all ? `${design.cells} of the ${all}` : `all ${all}`;
  const clear = interactions.filter(({ passRate }) => passRate.low > 0 || passRate.high < 0);
  const shown = interactions.length <= 3 ? interactions : clear;
  const others = interactions.length - shown.length;
  return [
    `  ${kind} combinations of the modules ran side by side on a task, ${counted(design.blocks, "time")}`,
    ...indented([
      ["effect of", "pass rate", "cost"],
      ...[...effects, ...shown].map(({ modules, passRate, cost }) => [
        modules.join(" x "),
        points(passRate),
        times(cost),
      ]),
    ]),
    ...(others > 0 ? [`  ${counted(others, "interaction")} with an interval that spans zero; --json lists them`] : []),
  ];
}

function describeFinalists({ base, finalists, releases }: MergeEvent): string[] {
  if (!base.score) return indented(releases.map((release) => [release.name, contentsOf(release)]));
  const tagsOf = (hash: string): string[] => releases.filter(({ harness }) => harness === hash).map(({ name }) => name);
  return indented([
    ["harness", "passed", "against the base", "cost", ""],
    ["base", passedOf(base.score), "", costOf(base.score), ""],
    ...finalists.map((finalist) => [
      contentsOf(finalist),
      passedOf(finalist.score),
      points(finalist.change.passRate),
      costOf(finalist.score),
      tagsOf(finalist.harness).join(", ") || STANDINGS[finalist.standing],
    ]),
  ]);
}

export function describeEval(evaluation: EvalEvent): Line[] {
  const { base, release, change, attempts, screening, validation, imported, looks } = evaluation;
  const where = `${counted(evaluation.tasks, evaluation.sealed ? "test task" : "benchmark task")}`;
  const sample = `${where} in ${counted(evaluation.families, "family", "families")}, ${counted(attempts, "attempt")} each`;
  const row = (name: string, cell: (score: Score) => string, compared: string): string[] => {
    return [name, cell(base.score), cell(release.score), compared];
  };
  const unscored = base.score.unscored + release.score.unscored;
  const lines = [
    ...indented([
      ["", base.name, release.name, "change (95% interval by family)"],
      row("pass rate", ({ passRate }) => percent(passRate), points(change.passRate)),
      row(`pass^${attempts}`, ({ passAll }) => percent(passAll), points(change.passAll)),
      row("steps", ({ steps }) => steps.toFixed(1), times(change.steps)),
      row("tokens", ({ tokens }) => compact(tokens), times(change.tokens)),
      ...(base.score.usd > 0 ? [row("cost", ({ usd }) => dollars(usd), times(change.cost))] : []),
      ...(unscored > 0 ? [row("unscored", (score) => `${score.unscored} of ${score.trials}`, "")] : []),
    ]),
    unscored > 0 && "  Each unscored trial is left out with its partner.",
    validation &&
      `  On validation it passed ${percent(validation.passRate)} and gained ${signed(validation.gain)} points: a gap of ${signed(validation.gap)} points.`,
    imported &&
      `  ${imported.agent} with ${imported.model} passed ${percent(imported.passRate)} of ${counted(imported.tasks, "shared task")}. Against it: ${points(imported.change)}, ${RIVAL_VERDICTS[imported.verdict]}.`,
    `  Screened against ${counted(screening.against, "task")} that the search could use${screening.byMeaning ? "" : " with no sentence model, so rewordings are missed"}.`,
    screening.doubtful.length > 0 && `  Close to one of those, so worth checking: ${screening.doubtful.join(", ")}`,
    `  This is evaluation ${looks} on these tasks.${looks > 1 ? " The intervals allow for one only: the best of several looks better than it is." : ""}`,
    `${release.name} against ${base.name}${labels(evaluation)}:`,
    ...claimsOf(evaluation).map((claim) => `  ${claim}`),
  ];
  return [
    [styled("bold", "eval: "), `${evaluation.model} on ${sample}${labels(evaluation)}`],
    ...lines.filter((line) => typeof line === "string"),
  ];
}

function passedOf({ passRate, unscored }: Score): string {
  return `${percent(passRate)}${unscored > 0 ? `, ${unscored} unscored` : ""}`;
}

function costOf({ usd, tokens }: Score): string {
  return usd > 0 ? dollars(usd) : `${compact(tokens)} tokens`;
}

function indented(rows: readonly (readonly string[])[]): string[] {
  return table(rows).map((row) => `  ${row}`);
}

export function describeRace({ modules }: RaceResult): string[] {
  const rows = modules.map(({ module, rounds, accepted, rejected, undecided, pruned, ending = "" }) => {
    return [module, ...[rounds, accepted, rejected, undecided, pruned].map(String), RACE_ENDINGS[ending] ?? ending];
  });
  const kept = modules.flatMap(({ module, edits }) =>
    edits.filter(({ verdict }) => verdict === "accepted").map(({ title }) => `  + ${module}: ${title}`),
  );
  return [...table([["module", "rounds", "accepted", "rejected", "undecided", "pruned", ""], ...rows]), ...kept];
}

/** What a user should know of how tasks were split. */
export function describeSealing({ joined = [], byMeaning, repositories }: Sealing): string[] {
  return [
    ...joined.map(({ families, why }) => `The families ${families.join(", ")} count as one: ${why}.`),
    ...(byMeaning ? [] : ["The split used no sentence model, so a test task may be a rewording of another task."]),
    ...describeScope(repositories),
  ];
}

/** What a claim is about, if sealed tasks share repositories with the others. */
export function describeScope(repositories: Readonly<Sealing["repositories"]> = []): string[] {
  const namesOf = (some: typeof repositories): string => some.map(({ name }) => name).join(", ");
  const ordered = repositories.filter(({ latestSealed }) => latestSealed);
  const unordered = repositories.filter(({ latestSealed }) => !latestSealed);
  const those = repositories.length > 1 ? "those repositories" : "that repository";
  return [
    repositories.length > 0 &&
      `Tasks from ${namesOf(repositories)} are both in test and outside it, so eval's claim is about ${those}, and no others.`,
    ordered.length > 0 && `The latest commits of ${namesOf(ordered)} are the test tasks.`,
    unordered.length > 0 &&
      `The test tasks of ${namesOf(unordered)} are not known to be the latest commits, so a training image may hold the fix for one.`,
  ].filter((line) => typeof line === "string");
}
