import { join, resolve } from "node:path";
import { InputError } from "../../kernel/support/errors.ts";
import { requireSolver } from "../../workspace/lab.ts";
import type { Setting } from "../../workspace/setting.ts";
import { catalogProposer } from "../catalog/proposer.ts";
import { readOptimizer } from "../optimizer/folder.ts";
import { commandProposer } from "../propose/command.ts";
import { modelProposer } from "../propose/model.ts";
import type { Proposer } from "../propose/proposer.ts";

/** Refuses, before anything is spent, what could only fail later. */
export async function checkSetting({ workspace, lab, splits }: Setting): Promise<void> {
  requireSolver(workspace.config);
  if (splits.train.length < 2 || splits.validation.length < 1) {
    const sizes = `${splits.train.length} and ${splits.validation.length}`;
    throw new InputError(
      `It takes at least 2 training tasks and 1 validation task, and there are ${sizes}. Add tasks.`,
    );
  }
  lab.refuseUnsupported([...splits.train, ...splits.validation]);
  for (const role of ["diagnoser", "proposer", "reviewer"] as const) await lab.model(role);
  const { optimizer, self_evolve, idea } = workspace.config.evolve;
  const [writer] = await chooseProposers({ workspace, lab, splits });
  if (idea && writer?.name === "catalog") {
    throw new InputError("--idea needs someone to write it. Give --proposer provider/model or --proposer-command.");
  }
  if ((optimizer || self_evolve) && writer?.name !== "model") {
    throw new InputError("--self-evolve and --optimizer need a model that proposes. Give --proposer provider/model.");
  }
  if (optimizer && !readOptimizer(resolve(workspace.dir, optimizer)) && !self_evolve) {
    throw new InputError(`${optimizer} holds no optimizer. Add --self-evolve to start one there.`);
  }
}

export async function chooseProposers({ workspace, lab }: Setting): Promise<Proposer[]> {
  const { proposer_command: command, catalog, idea } = workspace.config.evolve;
  const model = catalog === true ? undefined : await lab.model("proposer");
  const writer = command
    ? commandProposer(command, join(workspace.stateDir, "proposals"))
    : model && modelProposer(model);
  if (!writer) return [catalogProposer(lab.solver)];
  return catalog === "too" && !idea ? [writer, catalogProposer(lab.solver)] : [writer];
}
