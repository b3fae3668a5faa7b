import { groupBy } from "../../kernel/support/collections.ts";
import { type Random, shuffled } from "../../kernel/support/random.ts";

/** Which factors are on. */
export type Cell = readonly boolean[];

/** The cells that are run on one task. Every comparison is made within a block, so the task's difficulty drops out. */
export interface Block<Task> {
  task: Task;
  cells: Cell[];
}

/** Fewer cells than this could show no interaction. */
const SMALLEST_BLOCK = 4;
/** Effects differ by family, so visiting each this often comes before larger blocks. */
const VISITS_PER_FAMILY = 2;

/**
 * A factorial design of at most `rollouts` runs. If the budget is short, a block is a fraction of the cells. Each
 * block draws its own fraction, so what is aliased in one cancels over many: it widens the intervals and biases nothing.
 */
export function factorialDesign<Task extends { family: string }>(
  factors: number,
  tasks: readonly Task[],
  rollouts: number,
  random: Random,
): Block<Task>[] {
  const families = new Set(tasks.map(({ family }) => family)).size;
  let size = 2 ** factors;
  while (size > SMALLEST_BLOCK && size * VISITS_PER_FAMILY * families > rollouts) size /= 2;
  return visits(tasks, Math.floor(rollouts / size), random).map((task) => ({
    task,
    cells: fraction(factors, size, random),
  }));
}

/** `count` visits to the tasks. Families take turns, and no task comes again before all have come. */
export function visits<Task extends { family: string }>(tasks: readonly Task[], count: number, random: Random): Task[] {
  const families = [...groupBy(shuffled(tasks, random), ({ family }) => family).values()];
  const turns = families.flatMap((members) => members.map((task, turn) => ({ task, turn })));
  const order = turns.sort((a, b) => a.turn - b.turn).map(({ task }) => task);
  return Array.from({ length: count }, (_, index) => order[index % order.length] as Task);
}

export function allCells(factors: number): Cell[] {
  return Array.from({ length: 2 ** factors }, (_, bits) =>
    Array.from({ length: factors }, (_, factor) => ((bits >> factor) & 1) === 1),
  );
}

/** Each factor follows a column of a Hadamard matrix, with a random sign. The longest generators alias the least. */
function fraction(factors: number, size: number, random: Random): Cell[] {
  const rank = (column: number): number => (onesIn(column) === 1 ? size : onesIn(column));
  const best = Array.from({ length: size - 1 }, (_, index) => index + 1).sort((a, b) => rank(b) - rank(a));
  const taken = Array.from({ length: factors }, (_, factor) => best[factor % best.length] as number);
  const columns = shuffled(taken, random).map((column) => ({ column, flip: Number(random() < 0.5) }));
  return Array.from({ length: size }, (_, row) => columns.map(({ column, flip }) => onesIn(row & column) % 2 === flip));
}

function onesIn(bits: number): number {
  return bits.toString(2).replaceAll("0", "").length;
}
