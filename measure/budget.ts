import { z } from "zod";
import { addUsage, type Model, NO_USAGE, tokensOf, type Usage } from "../kernel/model/model.ts";
import { type Cost, metered, type Paid } from "../kernel/rollout/meter.ts";
import { InputError, StoppedError } from "../kernel/support/errors.ts";
import { readRecords, recordWriter } from "../kernel/support/files.ts";
import { usageSchema } from "../kernel/trial/trial.ts";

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

export interface Spend {
  usd: number;
  tokens: number;
  rollouts: number;
  byRole: Partial<Record<Role, Usage>>;
}

/** A cap was reached. Unlike after an outage, the caller may still settle on the evidence that it has. */
export class BudgetError extends StoppedError {}

const entrySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("call"), role: z.enum(ROLES), usage: usageSchema }),
  z.object({ type: z.literal("lost"), usd: z.number(), tokens: z.number() }),
  z.object({ type: z.literal("rollout"), name: z.string() }),
]);
type Entry = z.infer<typeof entrySchema>;

/** Counts what is spent, on disk, and holds it under the caps. */
export class Budget {
  readonly spent: Spend = { usd: 0, tokens: 0, rollouts: 0, byRole: {} };
  /** The most that calls whose answer never came can have cost. It counts against the caps, but not as spent. */
  private readonly lost: Cost = { usd: 0, tokens: 0 };
  private readonly started = new Set<string>();
  private readonly inFlight = new Map<Promise<unknown>, Cost>();
  private append?: (entry: Entry) => void;

  constructor(
    private readonly path: string,
    public caps: Caps = {},
  ) {
    for (const entry of readRecords(path, entrySchema)) this.count(entry);
  }

  /** Counts rollouts as they start, all or none. One that was counted before and is being resumed is free. */
  admit(names: readonly string[]): void {
    const fresh = names.filter((name) => !this.started.has(name));
    const { rollouts = Number.POSITIVE_INFINITY } = this.caps;
    if (fresh.length > 0 && this.spent.rollouts + fresh.length > rollouts) throw this.stop("--max-rollouts");
    this.checkDeadline();
    for (const name of fresh) this.record({ type: "rollout", name });
  }

  /** A model whose calls are counted, and start only if the most that they could cost still fits. */
  meter(model: Model, role: Role): Model {
    if (this.caps.usd !== undefined && !model.info.price) {
      throw new InputError(
        `No price is known for ${model.info.name}, so a dollar cap cannot hold. Set its price in lorimer.toml, or cap by --max-tokens.`,
      );
    }
    return metered(model, (worst, call) => this.spend(role, worst, call));
  }

  /** Holds `worst` back while `call` runs, then counts what it really used. */
  async spend<T>(role: Role, worst: Cost, call: () => Promise<Paid<T>>): Promise<T> {
    for (let cap = this.capBrokenBy(worst); cap; cap = this.capBrokenBy(worst)) {
      if (this.inFlight.size === 0) throw this.stop(cap);
      await Promise.race(this.inFlight.keys()).catch(() => {});
    }
    this.checkDeadline();
    const running: Promise<T> = call()
      .then(({ result, usage }) => {
        if (usage) this.charge(role, usage);
        else this.record({ type: "lost", ...worst });
        return result;
      })
      .finally(() => this.inFlight.delete(running));
    this.inFlight.set(running, worst);
    return running;
  }

  /** Counts a call that has been made. */
  charge(role: Role, usage: Usage): void {
    if (tokensOf(usage) > 0) this.record({ type: "call", role, usage });
  }

  private capBrokenBy(worst: Cost): string | undefined {
    const held = [this.spent, this.lost, worst, ...this.inFlight.values()];
    const broken = (["usd", "tokens"] as const).find(
      (unit) => held.reduce((total, cost) => total + cost[unit], 0) > (this.caps[unit] ?? Number.POSITIVE_INFINITY),
    );
    return broken && `--max-${broken}`;
  }

  private checkDeadline(): void {
    if (Date.now() > (this.caps.deadline ?? Number.POSITIVE_INFINITY)) throw this.stop("--deadline");
  }

  private stop(flag: string): BudgetError {
    const { usd, tokens, rollouts } = this.spent;
    const spent = `$${usd.toFixed(2)}, ${tokens.toLocaleString("en")} tokens and ${rollouts} rollouts`;
    const lost = this.lost.tokens > 0 ? ", and more may have gone on calls whose answers were lost" : "";
    return new BudgetError(
      `Stopped by ${flag}: this workspace has spent ${spent}${lost}. Raise it and run the same command to go on.`,
    );
  }

  private record(entry: Entry): void {
    this.append ??= recordWriter(this.path);
    this.append(entry);
    this.count(entry);
  }

  private count(entry: Entry): void {
    if (entry.type === "rollout") this.spent.rollouts = this.started.add(entry.name).size;
    else if (entry.type === "lost") {
      this.lost.usd += entry.usd;
      this.lost.tokens += entry.tokens;
    } else {
      this.spent.usd += entry.usage.usd;
      this.spent.tokens += tokensOf(entry.usage);
      this.spent.byRole[entry.role] = addUsage(this.spent.byRole[entry.role] ?? NO_USAGE, entry.usage);
    }
  }
}
