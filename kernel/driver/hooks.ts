import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { HookName, HookPoints } from "../../modules/contract.ts";
import type { LoadedHarness, LoadedMechanism } from "../harness/load.ts";
import type { Lookup } from "../isolate/guest.ts";
import { HarnessError } from "../support/errors.ts";
import { describeIssue } from "../support/files.ts";
import { seedOf } from "../support/hash.ts";
import type { Answer } from "./journal.ts";
import type { Run, Steps } from "./run.ts";
import { fromGuestSchema, outputSchemas } from "./schemas.ts";

const MAX_EFFECTS_PER_HOOK = 100;

type Input<H extends HookName> = HookPoints[H]["input"];
type Output<H extends HookName> = HookPoints[H]["output"];

/** Calls a harness's hooks for one rollout. It holds each to the contract, and notes when it fires. */
export class Hooks {
  private readonly byHook = new Map<string, LoadedMechanism[]>();

  constructor(
    private readonly harness: LoadedHarness,
    private readonly run: Run,
  ) {
    harness.isolate.lookUp = (what) => JSON.stringify(this.lookUp(what));
  }

  /** Switches on the mechanisms whose `when` suits the task. */
  *select(): Steps<void> {
    for (const mechanism of this.harness.mechanisms) {
      if (mechanism.when) {
        const { output } = yield* this.converse(mechanism, "when", this.run.start.task);
        if (!valid(z.boolean(), output)) continue;
      }
      for (const hook of mechanism.hooks) this.byHook.set(hook, [...this.at(hook), mechanism]);
    }
  }

  at(hook: string): readonly LoadedMechanism[] {
    return this.byHook.get(hook) ?? [];
  }

  /** Gives `undefined` if the hook changed nothing, which includes returning `unchanged`. */
  *call<H extends HookName>(
    mechanism: LoadedMechanism,
    hook: H,
    input: Input<H>,
    unchanged?: Output<H>,
  ): Steps<Output<H> | undefined> {
    const { output, effects } = yield* this.converse(mechanism, hook, input);
    const result = output === undefined || output === null ? undefined : valid(outputSchemas[hook], output);
    const changed = result !== undefined && !isDeepStrictEqual(result, unchanged);
    if (changed || effects > 0) this.run.fire(mechanism.id, hook);
    return changed ? result : undefined;
  }

  /** Passes a value through every mechanism at a hook point. */
  *chain<H extends HookName>(hook: H, first: Output<H>, inputOf: (value: Output<H>) => Input<H>): Steps<Output<H>> {
    let value = first;
    for (const mechanism of this.at(hook)) value = (yield* this.call(mechanism, hook, inputOf(value), value)) ?? value;
    return value;
  }

  *first<H extends HookName>(hook: H, input: Input<H>): Steps<Output<H> | undefined> {
    for (const mechanism of this.at(hook)) {
      const output = yield* this.call(mechanism, hook, input);
      if (output !== undefined) return output;
    }
    return undefined;
  }

  *all<H extends HookName>(hook: H, input: Input<H>): Steps<Output<H>[]> {
    const outputs: Output<H>[] = [];
    for (const mechanism of this.at(hook)) {
      const output = yield* this.call(mechanism, hook, input);
      if (output !== undefined) outputs.push(output);
    }
    return outputs;
  }

  private *converse(
    mechanism: LoadedMechanism,
    hook: string,
    input: unknown,
  ): Steps<{ output: unknown; effects: number }> {
    const { run, harness } = this;
    run.running = { mechanism: mechanism.id, hook };
    const call = { type: "call", hook, step: run.step, seconds: run.seconds } as const;
    let sent = harness.isolate.send(mechanism.guest, call, input);
    for (let effects = 0; effects <= MAX_EFFECTS_PER_HOOK; effects++) {
      const { output, error, effect, stuck } = valid(fromGuestSchema, sent);
      if (error !== undefined) throw new HarnessError(error);
      if (stuck) throw new HarnessError("waits for a promise that nothing will keep");
      if (!effect) return { output, effects };
      const answer = yield { request: effect, by: mechanism.id };
      sent = harness.isolate.send(mechanism.guest, { type: "answer", seconds: run.seconds }, guestValue(answer));
    }
    throw new HarnessError(`asked for over ${MAX_EFFECTS_PER_HOOK} effects in one call`);
  }

  private lookUp(what: Lookup): unknown {
    const { start, running, history, step, tools, fullOutput } = this.run;
    switch (what) {
      case "setting":
        return { task: start.task, model: start.model, startedAt: start.startedAt };
      case "messages":
        return history.changesFor(running?.mechanism ?? "");
      case "seed":
        return seedOf(start.seed, running?.mechanism, step);
      case "tools":
        return tools;
      case "fullOutput":
        return fullOutput;
    }
  }
}

function valid<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new HarnessError(`gave a value that the contract forbids: ${describeIssue(parsed.error)}`);
  return parsed.data;
}

function guestValue(answer: Answer): unknown {
  if (answer.type === "reply") return answer.reply.text;
  if (answer.type === "result") return answer.result;
  return answer.type === "saved" ? answer.path : undefined;
}
