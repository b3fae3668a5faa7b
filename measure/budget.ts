import { metered } from "../kernel/model/meter.ts";
import type { Cost, Model, ModelInfo, Paid, Spender, Usage } from "../kernel/model/model.ts";
import { InputError, StoppedError } from "../kernel/support/errors.ts";
import { counted, dollars, percent } from "../kernel/support/format.ts";
import { awaitOnInterrupt, checkInterrupt } from "../kernel/support/interrupt.ts";
import { Account, type Role, type Spend } from "./account.ts";
import { costIn, totalCost, UNITS, unitOver } from "./cost.ts";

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

/** A cap was reached. Unlike after an outage, the caller may still settle on the evidence that it has. */
export class BudgetError extends StoppedError {}

/** Holds an account under caps. A part of the work gets a child, which draws on the same account under tighter ones. */
export class Budget {
  readonly spent: Spend;
  private readonly account: Account;
  private readonly defaults: Caps = {};
  /** The calls that `guard` has let go. */
  private readonly guarded = new Map<Promise<unknown>, Cost>();

  constructor(
    account: string | Account,
    private readonly given: Readonly<Caps> = {},
    /** Says where a cap comes from, and how to lift it. Without one, it speaks of all that are set. */
    private readonly advise: (cap?: keyof Caps) => string = () => "Raise the cap and run the same command to go on.",
  ) {
    this.account = typeof account === "string" ? new Account(account) : account;
    this.spent = this.account.spent;
  }

  get caps(): Readonly<Caps> {
    const { usd, tokens, rollouts } = this.given;
    return (usd ?? tokens ?? rollouts) === undefined ? { ...this.given, ...this.defaults } : this.given;
  }

  /** Notes a model that may cost money. Its default cap holds if none is given on dollars, tokens or rollouts. */
  expect(model: ModelInfo): void {
    Object.assign(this.defaults, defaultCapFor(model));
  }

  /** What the caps leave for the calls in flight and for later ones. */
  get left(): Cost {
    const { caps, spent } = this;
    const held = totalCost(this.account.inFlight.values());
    return costIn((unit) => (caps[unit] ?? Infinity) - spent[unit] - (spent.unanswered[unit] - held[unit]));
  }

  /** A budget with `share` of each cap, and of the time that is left. `mostRollouts` tightens a cap on rollouts further. */
  child(share: number, mostRollouts: number = Infinity): Budget {
    const { usd, tokens, rollouts, deadline } = this.caps;
    const caps = {
      usd: usd && usd * share,
      tokens: tokens && tokens * share,
      rollouts: rollouts && Math.min(mostRollouts, Math.floor(rollouts * share)),
      deadline: deadline && Math.min(deadline, Date.now() + (deadline - Date.now()) * share),
    };
    const held =
      share < 1 ? `This step may use ${percent(share)} of each cap, and leaves the rest for later ones.\n` : "";
    return new Budget(this.account, caps, (cap) => `${cap ? held : ""}${this.advise(cap)}`);
  }

  /** Counts rollouts as they start, all or none. One that was counted before and is being resumed is free. */
  admit(names: readonly string[]): void {
    const fresh = names.filter((name) => !this.account.started.has(name));
    const { rollouts = Infinity } = this.caps;
    if (fresh.length > 0 && this.spent.rollouts + fresh.length > rollouts) throw this.stop("rollouts");
    this.checkTime();
    for (const name of fresh) this.account.record({ type: "rollout", name });
  }

  hasCounted(rollout: string): boolean {
    return this.account.started.has(rollout);
  }

  /** A model whose calls are counted, and start only if the most that they could cost still fits. */
  meter(model: Model, role: Role): Model {
    if (this.caps.usd !== undefined && !model.info.price) {
      throw new InputError(
        `No price is known for ${model.info.name}, so a dollar cap cannot hold. Set its price in lorimer.toml, or cap by --max-tokens.`,
      );
    }
    this.account.isFlushed ||= !model.info.simulated;
    return metered(model, (worst, call) => this.spend(role, worst, call));
  }

  /** Holds `worst` back, on disk, until `call` says what it really used. */
  async spend<T>(role: Role, worst: Cost, call: () => Promise<Paid<T>>): Promise<Paid<T>> {
    while (this.isTooMuchAtRisk(worst)) await Promise.race(this.account.inFlight.keys()).catch(() => {});
    this.checkTime();
    const hold = totalCost([worst, this.account.margin]);
    this.require(hold, "The next call may cost up to");
    const id = this.account.hold(hold);
    const running: Promise<Paid<T>> = call().then(
      (paid) => {
        this.account.inFlight.delete(running);
        if (paid.usage) this.account.record({ type: "call", id, role, usage: paid.usage });
        return paid;
      },
      (error) => {
        this.account.inFlight.delete(running);
        throw error;
      },
    );
    this.account.inFlight.set(running, hold);
    awaitOnInterrupt(running);
    return running;
  }

  /** Holds calls that a parent's meter counts under this budget's caps too. */
  readonly guard: Spender = async (worst, call) => {
    const { guarded } = this;
    while (guarded.size > 0 && unitOver(totalCost([...guarded.values(), worst]), this.left)) {
      await Promise.race(guarded.keys()).catch(() => {});
    }
    this.checkTime();
    this.require(worst, "The next call may cost up to");
    const running: ReturnType<typeof call> = call().finally(() => guarded.delete(running));
    guarded.set(running, worst);
    return running;
  };

  /** Counts a call that was started by an earlier command. */
  charge(role: Role, usage: Usage): void {
    this.account.record({ type: "call", role, usage });
  }

  /** Throws unless `cost` is left. `need` is the start of a sentence that ends with the amount. */
  require(cost: Cost, need: string): void {
    const unit = unitOver(cost, this.left);
    if (unit) throw this.stop(unit, `${need} ${amountOf(cost, unit)}. `);
  }

  /** The error of work that plans ahead, and so stops before it meets any one cap. */
  shortOf(why: string): BudgetError {
    return new BudgetError(`Stopped by the budget: ${why}.\n${this.advise()}`);
  }

  private isTooMuchAtRisk(worst: Cost): boolean {
    if (this.account.inFlight.size === 0) return false;
    const { left } = this;
    const share = this.spent.tokens > 0 ? AT_RISK.later : AT_RISK.atFirst;
    const held = totalCost([...this.account.inFlight.values(), worst, this.account.margin]);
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
}

function amountOf(cost: Cost, unit: keyof Cost): string {
  return unit === "usd" ? dollars(cost.usd) : counted(Math.ceil(cost.tokens), "token");
}

/** What the work gives, or `undefined` if a cap stopped it. */
export function unlessOverBudget<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof BudgetError) return undefined;
    throw error;
  });
}
