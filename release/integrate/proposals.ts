import { catalogProposer } from "../../evolve/catalog/proposer.ts";
import { editsTried } from "../../evolve/search/state.ts";
import type { Proposal } from "../../gates/verdict.ts";
import { applyEdits, editBetween } from "../../kernel/harness/harness.ts";
import { describeHarness } from "../../kernel/harness/load.ts";
import { unique } from "../../kernel/support/collections.ts";
import { percent } from "../../kernel/support/format.ts";
import { attemptLabels } from "../../measure/lab.ts";
import { mineBatch } from "../../workspace/mine.ts";
import type { Setting } from "../../workspace/setting.ts";
import { TAKE_BACK } from "../../workspace/wording.ts";
import { type Branches, type Piece, undoing } from "./branches.ts";
import { type Dossier, JOBS, modelProposal } from "./model.ts";
import { narrowing } from "./narrow.ts";
import { findOverlaps, type Overlap } from "./overlaps.ts";

/** Without a model, the catalog gets one try for each of this many modules. */
const CATALOG_TRIES = 2;
const BY_RULE = { author: "merge", tasksRead: [] };

/** What the integration epoch tries, the surest first. `on` are the pieces of `merged`. */
export async function integrationProposals(
  setting: Setting,
  branches: Branches,
  on: readonly Piece[],
  { merged, trials }: Pick<Dossier, "merged" | "trials">,
): Promise<Proposal[]> {
  const { workspace, lab, splits } = setting;
  const { catalog, blind } = workspace.config.evolve;
  const { base } = branches;
  const overlaps = findOverlaps(base, merged, trials);
  const diagnoser = await lab.model("diagnoser");
  const findings = await mineBatch(workspace, {
    batch: trials,
    train: splits.train,
    model: diagnoser,
    harness: merged,
    blind,
  });
  const dossier = { base, merged, trials, overlaps, findings };
  const proposals = [
    ...duplicates(overlaps),
    ...swaps(branches, on, dossier),
    // A rule quotes a word of the tasks.
    ...(blind ? [] : await narrowings(setting, dossier)),
  ];
  const model = catalog === true ? undefined : await lab.model("proposer");
  if (!model || catalog === "too") proposals.push(...(await refinements(setting, dossier)));
  if (!model) return proposals;
  for (const job of JOBS) {
    const proposal = await modelProposal(model, dossier, job, proposals);
    if (proposal) proposals.push(proposal);
  }
  return proposals;
}

export function removal(branches: Branches, piece: Piece): Proposal {
  const title = `${TAKE_BACK} ${Object.keys(piece.edit).join(", ")}`;
  const rationale = "It earned its place alone. This asks whether the merged harness needs it.";
  return { ...BY_RULE, title, rationale, edit: undoing(branches, piece), restoresBase: true };
}

/** Of three copies, the second and the third both give way to the first. */
function duplicates(overlaps: readonly Overlap[]): Proposal[] {
  const pairs = overlaps.filter(({ duplicate }) => duplicate);
  return pairs
    .filter((pair) => pair === pairs.find(({ newer }) => newer === pair.newer))
    .filter(({ older }) => !pairs.some(({ newer }) => newer === older))
    .map(({ older, newer, structure, firing }) => ({
      ...BY_RULE,
      title: `Remove ${newer}, a duplicate of ${older}`,
      rationale: `They share ${percent(structure)} of their syntax and ${percent(firing)} of the steps that they fire on.`,
      edit: { [newer]: null },
      duplicateOf: older,
    }));
}

/** A piece that had to give way to a rival gets its turn. */
function swaps(branches: Branches, on: readonly Piece[], { merged }: Dossier): Proposal[] {
  return branches.pieces.flatMap((piece) => {
    const rivals = piece.rivals.filter((rival) => on.includes(rival));
    if (rivals.length === 0) return [];
    const swapped = applyEdits(merged, ...rivals.map((rival) => undoing(branches, rival)), piece.edit);
    const [ours, theirs] = [[piece], rivals].map((side) => side.flatMap(({ edit }) => Object.keys(edit)).join(", "));
    const rationale = "Two branches claimed one place, and only one can have it.";
    return {
      ...BY_RULE,
      title: `Put ${ours} in the place of ${theirs}`,
      rationale,
      edit: editBetween(merged, swapped),
    };
  });
}

async function narrowings({ workspace, lab, splits }: Setting, { base, merged, trials }: Dossier): Promise<Proposal[]> {
  const attempts = attemptLabels(workspace.config.evolve.attempts);
  const seen = trials.flatMap((after) =>
    splits.train
      .filter(({ name }) => name === after.task)
      .map((task) => {
        const stored = attempts.flatMap((attempt) => lab.stored(base, task, attempt) ?? []);
        return { task, after, before: stored.filter(({ outcome }) => outcome !== "unscored") };
      }),
  );
  const added = (await describeHarness(merged)).filter(({ path }) => !(path in base.files));
  return added.flatMap((mechanism) => narrowing(merged, mechanism, seen) ?? []);
}

/** The catalog's answers to what still goes wrong when the modules work together. */
async function refinements({ workspace, lab }: Setting, { merged, findings }: Dossier): Promise<Proposal[]> {
  const proposals: Proposal[] = [];
  for (const module of unique(findings.map((finding) => finding.module)).slice(0, CATALOG_TRIES)) {
    const tried = editsTried(workspace, module);
    const brief = { module, harness: merged, findings, tried, wanted: 1, round: 1 };
    for (const proposal of await catalogProposer(lab.solver).propose(brief))
      proposals.push({ ...proposal, module: undefined });
  }
  return proposals;
}
