import { z } from "zod";
import { addUsage, type Cost, NO_USAGE, tokensOf, type Usage } from "../kernel/model/model.ts";
import { eachRecord, flush, recordWriter } from "../kernel/support/files.ts";
import { usageSchema } from "../kernel/trial/trial.ts";
import { costIn, costOfUsage, NO_COST, totalCost, unitOver } from "./cost.ts";

export const ROLES = ["solver", "diagnoser", "proposer", "reviewer", "writer"] as const;
export type Role = (typeof ROLES)[number];

export interface Spend {
  usd: number;
  tokens: number;
  rollouts: number;
  byRole: Partial<Record<Role, Usage>>;
  /** The most that calls whose answers never came, or have not come yet, can have cost besides. Caps count it. */
  unanswered: Cost;
}

const format = z.literal(1).default(1);
const entrySchema = z.discriminatedUnion("type", [
  /** Written before each attempt at a call, with the most that it can cost. */
  z.object({ format, type: z.literal("start"), id: z.number(), usd: z.number(), tokens: z.number() }),
  z.object({ format, type: z.literal("call"), id: z.number().optional(), role: z.enum(ROLES), usage: usageSchema }),
  z.object({ format, type: z.literal("rollout"), name: z.string() }),
]);
type Entry = z.input<typeof entrySchema>;

/** All that a workspace has spent, kept on disk. Every budget of the workspace draws on this one account. */
export class Account {
  readonly spent: Spend = { usd: 0, tokens: 0, rollouts: 0, byRole: {}, unanswered: NO_COST };
  /** The names of the rollouts that were counted. */
  readonly started = new Set<string>();
  readonly inFlight = new Map<Promise<unknown>, Cost>();
  /** The dearest call that cost more than was held for it, as hidden reasoning can. Later calls hold this besides. */
  margin = NO_COST;
  /** Set once a real model is metered. Its calls are flushed, so that a power cut leaves them counted. */
  isFlushed = false;
  /** The calls with a start and no end, by id: those in flight, and those whose answer was lost. */
  private readonly unanswered = new Map<number, Cost>();
  private lastId = 0;
  private append?: (entry: Entry) => void;

  constructor(private readonly path: string) {
    for (const entry of eachRecord(path, entrySchema)) this.count(entry);
    this.spent.unanswered = totalCost(this.unanswered.values());
  }

  /** Holds back the most that a call can cost, and gives the id that its usage is to be recorded under. */
  hold(cost: Cost): number {
    this.record({ type: "start", id: this.lastId + 1, ...cost });
    if (this.isFlushed) flush(this.path);
    return this.lastId;
  }

  record(entry: Entry): void {
    this.append ??= recordWriter(this.path, { flush: false });
    this.append({ format: 1, ...entry });
    this.count(entry);
    // Summed afresh, since adding and subtracting dollars would leave a remainder.
    this.spent.unanswered = totalCost(this.unanswered.values());
  }

  private count(entry: Entry): void {
    if (entry.type === "rollout") this.spent.rollouts = this.started.add(entry.name).size;
    else if (entry.type === "start") {
      this.lastId = entry.id;
      this.unanswered.set(entry.id, entry);
    } else {
      const { id = 0, role, usage } = entry;
      const cost = costOfUsage(usage);
      const hold = this.unanswered.get(id);
      if (hold && unitOver(cost, hold)) this.margin = costIn((unit) => Math.max(this.margin[unit], cost[unit]));
      this.unanswered.delete(id);
      if (tokensOf(usage) === 0) return;
      this.spent.usd += cost.usd;
      this.spent.tokens += cost.tokens;
      this.spent.byRole[role] = addUsage(this.spent.byRole[role] ?? NO_USAGE, usage);
    }
  }
}
