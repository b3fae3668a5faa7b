import { sum } from "../../kernel/support/collections.ts";
import { range, type SimulatedEdit, type Simulation } from "./simulation.ts";

/** The prior: each author's mean effect, its spread, and the spread of an edit about it. */
const PRIOR = { model: -0.002, catalog: 0.004, author: 0.015, edit: 0.035 };
/** In standard deviations from no effect: where an edit is dropped, always on, and kept at the end. */
const BARS = { drop: -0.6, sure: 1.8, keep: 0.25 };
const LEAST_GAIN = 0.002;
const ALL_AGAINST_NONE = 0.2;

/** A normal unknown, with its covariance with each unknown in the order in which they were made. */
interface Effect {
  index: number;
  mean: number;
  covariances: number[];
}

/** The baseline that the rule must beat: one Bayesian linear regression over the same pairs, untuned and with no guard. */
export function runSketch(simulation: Simulation): SimulatedEdit[] {
  const { world, random } = simulation;
  const effects: Effect[] = [];
  const model = addEffect(effects, { mean: PRIOR.model, covariances: [] }, PRIOR.author);
  const catalog = addEffect(effects, { mean: PRIOR.catalog, covariances: [0] }, PRIOR.author);
  const effectOf = new Map<SimulatedEdit, Effect>();
  const standing = (edit: SimulatedEdit): number => {
    const { index, mean, covariances } = effectOf.get(edit) as Effect;
    return mean / Math.sqrt(covariances[index] as number);
  };
  const records = range(world.tasks).map(() => ({ passes: 0.35, failures: 0.35 }));
  for (let turn = 0; ; turn++) {
    while (simulation.left > 0.1 * world.budget) {
      const edit = simulation.propose(false);
      if (!edit) break;
      effectOf.set(edit, addEffect(effects, edit.source === undefined ? catalog : model, PRIOR.edit));
    }
    if (simulation.left < 2) break;
    const task = turn % world.tasks;
    const record = records[task] as (typeof records)[number];
    const { passes, failures } = record;
    if (passes < 0.5 && failures > 4 && random() < 0.7) continue;

    const edits = [...effectOf.keys()];
    const sure = edits.filter((edit) => standing(edit) > BARS.sure);
    const tested = edits.filter((edit) => standing(edit) > BARS.drop && !sure.includes(edit) && edit.source !== task);
    const isTogether = random() < ALL_AGAINST_NONE;
    const inFirst = tested.filter(() => isTogether || random() < 0.5);
    const first = simulation.roll(task, [...sure, ...inFirst], edits);
    const second = simulation.roll(task, [...sure, ...tested.filter((edit) => !inFirst.includes(edit))], edits);
    const terms = tested.map((edit) => {
      const exposure = (Number(first.triggered.has(edit)) + Number(second.triggered.has(edit))) / 2 / edit.reach;
      return { effect: effectOf.get(edit) as Effect, factor: inFirst.includes(edit) ? exposure : -exposure };
    });
    const noise = (2 * passes * failures) / ((passes + failures) * (passes + failures + 1)) + 0.03;
    observe(effects, terms, first.passed - second.passed, noise);
    record.passes += first.passed + second.passed;
    record.failures += 2 - first.passed - second.passed;
  }
  return [...effectOf].flatMap(([edit, { mean }]) => (mean > LEAST_GAIN && standing(edit) > BARS.keep ? edit : []));
}

/** The new effect is its parent's plus a part of its own. */
function addEffect(effects: Effect[], parent: Omit<Effect, "index"> & { index?: number }, spread: number): Effect {
  const inherited = parent.index === undefined ? 0 : (parent.covariances[parent.index] as number);
  const covariances = [...parent.covariances, inherited + spread ** 2];
  for (const other of effects) other.covariances.push(covariances[other.index] as number);
  const effect = { index: effects.length, mean: parent.mean, covariances };
  effects.push(effect);
  return effect;
}

/** Kalman's update, for one noisy sight of a weighted sum of effects. */
function observe(effects: Effect[], terms: { effect: Effect; factor: number }[], seen: number, noise: number): void {
  const shared = effects.map(({ covariances }) =>
    sum(terms.map(({ effect, factor }) => factor * (covariances[effect.index] as number))),
  );
  const variance = noise + sum(terms.map(({ effect, factor }) => factor * (shared[effect.index] as number)));
  const surprise = seen - sum(terms.map(({ effect, factor }) => factor * effect.mean));
  for (const effect of effects) {
    const { covariances, index } = effect;
    const gain = (shared[index] as number) / variance;
    effect.mean += gain * surprise;
    for (let at = 0; at < covariances.length; at++)
      covariances[at] = (covariances[at] as number) - gain * (shared[at] as number);
  }
}
