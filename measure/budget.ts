import { z } from "zod";
import { metered } from "../kernel/model/meter.ts";
import type { ModelInfo } from "../kernel/model/model.ts";
import { addUsage, type Cost, type Model, NO_USAGE, type Paid, tokensOf, type Usage } from "../kernel/model/model.ts";
import { InputError, StoppedError } from "../kernel/support/errors.ts";
import { eachRecord, flush, recordWriter } from "../kernel/support/files.ts";
import { counted, dollars } from "../kernel/support/format.ts";
import { awaitOnInterrupt, checkInterrupt } from "../kernel/support/interrupt.ts";
import { usageSchema } from "../kernel/trial/trial.ts";
import { costIn, costOfUsage, NO_COST, totalCost, UNITS, unitOver } from "./cost.ts";

export const ROLES = ["solver", "diagnoser", "proposer", "reviewer", "writer"] as const;
export type Role = (typeof ROLES)[number];

/** Totals for the workspace's whole life, so a resumed command never gets a second allowance. */
export interface Caps {
  usd?: number;
  tokens?: number;
  rollouts?: number;
  /** In milliseconds since 1970. No rollout or call starts after it. */
  deadline?: number;
}

export const CAP_FLAGS: Record<keyof Caps, string> = {
  usd: "--max-usd",
  tokens: "--max-tokens",
  rollouts: "--max-rollouts",
  deadline: "--deadline",
};

/** What holds when a model may cost money and no cap is set. */
export const DEFAULT_CAPS = { usd: 10, tokens: 10_000_000 };

/** In dollars if the model has a price, and else in tokens. */
export function defaultCapFor({ price }: ModelInfo): Caps {
  return price ? { usd: DEFAULT_CAPS.usd } : { tokens: DEFAULT_CAPS.tokens };
}

/**
 * The share of what is left that calls in flight may hold, since a kill loses it. It is smaller until a first answer
 * shows that the server keeps to the output limit. A lone call may hold all that is left.
 */
const AT_RISK = { atFirst: 1 / 4, later: 1 / 2 };

export interface Spend {
  usd: number;
  tokens: number;
  rollouts: number;
  byRole: Partial<Record<Role, Usage>>;
  /** The most that calls whose answers never came, or have not come yet, can have cost besides. Caps count it. */
  unanswered: Cost;
}

/** A cap was reached. Unlike after an outage, the caller may still settle on the evidence that it has. */
export class BudgetError extends StoppedError {}

const format = z.literal(1).default(1);
const entrySchema = z.discriminatedUnion("type", [
  /** Written before each attempt at a call, with the most that it can cost. */
  z.object({ format, type: z.literal("start"), id: z.number(), usd: z.number(), tokens: z.number() }),
  z.object({ format, type: z.literal("call"), id: z.number().optional(), role: z.enum(ROLES), usage: usageSchema }),
  z.object({ format, type: z.literal("rollout"), name: z.string() }),
]);
type Entry = z.input<typeof entrySchema>;

/** Counts what is spent, on disk, and holds it under the caps. */
export class Budget {
  readonly spent: Spend = { usd: 0, tokens: 0, rollouts: 0, byRole: {}, unanswered: NO_COST };
  private readonly started = new Set<string>();
  /** The calls with a start and no end, by id: those in flight, and those whose answer was lost. */
  private readonly unanswered = new Map<number, Cost>();
  private readonly inFlight = new Map<Promise<unknown>, Cost>();
  /** The dearest call that cost more than was held for it, as hidden reasoning can. Later calls hold this besides. */
  private margin = NO_COST;
  private lastId = 0;
  private hasRealModel = false;
  private append?: (entry: Entry) => void;

  constructor(
    private readonly path: string,
    public caps: Caps = {},
    /** Says where a cap comes from, and how to lift it. */
    private readonly advise: (cap: keyof Caps) => string = () => "Raise it and run the same command to go on.",
  ) {
    for (const entry of eachRecord(path, entrySchema)) this.count(entry);
    this.spent.unanswered = totalCost(this.unanswered.values());
  }

  /** What the caps leave for the calls in flight and for later ones. */
  get left(): Cost {
    const { caps, spent } = this;
    const held = totalCost(this.inFlight.values());
    return costIn((unit) => (caps[unit] ?? Infinity) - spent[unit] - (spent.unanswered[unit] - held[unit]));
  }

  /** Counts rollouts as they start, all or none. One that was counted before and is being resumed is free. */
  admit(names: readonly string[]): void {
    const fresh = names.filter((name) => !this.started.has(name));
    const { rollouts = Infinity } = this.caps;
    if (fresh.length > 0 && this.spent.rollouts + fresh.length > rollouts) throw this.stop("rollouts");
    this.checkTime();
    for (const name of fresh) this.record({ type: "rollout", name });
  }

  /** A model whose calls are counted, and start only if the most that they could cost still fits. */
  meter(model: Model, role: Role): Model {
    if (this.caps.usd !== undefined && !model.info.price) {
      throw new InputError(
        `No price is known for ${model.info.name}, so a dollar cap cannot hold. Set its price in lorimer.toml, or cap by --max-tokens.`,
      );
    }
    this.hasRealModel ||= !model.info.simulated;
    return metered(model, (worst, call) => this.spend(role, worst, call));
  }

  /** Holds `worst` back, on disk, until `call` says what it really used. */
  async spend<T>(role: Role, worst: Cost, call: () => Promise<Paid<T>>): Promise<Paid<T>> {
    while (this.isTooMuchAtRisk(worst)) await Promise.race(this.inFlight.keys()).catch(() => {});
    this.checkTime();
    const hold = totalCost([worst, this.margin]);
    this.require(hold, "The next call may cost up to");
    const id = this.lastId + 1;
    this.record({ type: "start", id, ...hold });
    // Whatever later lines a power cut takes, this one keeps the call counted.
    if (this.hasRealModel) flush(this.path);
    const running: Promise<Paid<T>> = call().then(
      (paid) => {
        this.inFlight.delete(running);
        if (paid.usage) this.record({ type: "call", id, role, usage: paid.usage });
        return paid;
      },
      (error) => {
        this.inFlight.delete(running);
        throw error;
      },
    );
    this.inFlight.set(running, hold);
    awaitOnInterrupt(running);
    return running;
  }

  /** Counts a call that was started by an earlier command. */
  charge(role: Role, usage: Usage): void {
    this.record({ type: "call", role, usage });
  }

  /** Throws unless `cost` is left. `need` is the start of a sentence that ends with the amount. */
  require(cost: Cost, need: string): void {
    const unit = unitOver(cost, this.left);
    if (unit) throw this.stop(unit, `${need} ${amountOf(cost, unit)}. `);
  }

  private isTooMuchAtRisk(worst: Cost): boolean {
    if (this.inFlight.size === 0) return false;
    const { left } = this;
    const share = this.spent.tokens > 0 ? AT_RISK.later : AT_RISK.atFirst;
    const held = totalCost([...this.inFlight.values(), worst, this.margin]);
    return UNITS.some((unit) => held[unit] > share * left[unit]);
  }

  private checkTime(): void {
    checkInterrupt();
    if (Date.now() > (this.caps.deadline ?? Infinity)) throw this.stop("deadline");
  }

  /** The message is worded when it is read, since calls that are in flight now will have been counted by then. */
  private stop(cap: keyof Caps, need = ""): BudgetError {
    const get = (): string => {
      const { usd, tokens, rollouts, unanswered } = this.spent;
      const spent = `${dollars(usd)}, ${counted(tokens, "token")} and ${counted(rollouts, "rollout")}`;
      const most = amountOf(unanswered, unanswered.usd > 0 && cap !== "tokens" ? "usd" : "tokens");
      const more = unanswered.tokens > 0 ? `, and up to ${most} on calls with no answer` : "";
      return `Stopped by ${CAP_FLAGS[cap]}: this workspace has spent ${spent}${more}.\n${need}${this.advise(cap)}`;
    };
    return Object.defineProperty(new BudgetError(get()), "message", { get });
  }

  private record(entry: Entry): void {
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

function amountOf(cost: Cost, unit: keyof Cost): string {
  return unit === "usd" ? dollars(cost.usd) : counted(Math.ceil(cost.tokens), "token");
}
