import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSRuntime,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { type Harness, mechanismIdOf } from "../harness/harness.ts";
import { messageOf } from "../support/errors.ts";
import { seededRandom } from "../support/random.ts";
import { compileMechanism } from "./compile.ts";
import { guestRuntime, type Lookup, type ToGuest } from "./guest.ts";
import { HarnessError } from "./harness-error.ts";
import { snapshot } from "./snapshot.ts";
import { watched } from "./watchdog.ts";

const MEMORY_MB = 128;
const PAGES_PER_MB = 16;
const STACK_BYTES = 256 * 1024;
/** QuickJS reports every 10,000 jumps and calls. Counting those, not time, gives one verdict on any machine. */
const FUEL = 3000;

const require = createRequire(import.meta.url);
const variant: QuickJSSyncVariant = require("@jitl/quickjs-wasmfile-release-sync").default;
const wasmModule = readFile(require.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")).then(WebAssembly.compile);

interface Guest {
  context: QuickJSContext;
  receive: QuickJSHandle;
}

/** One harness in a WebAssembly instance of its own. Each mechanism has its own globals, so its state is private. */
export class Isolate {
  /** Answers the running mechanism's look-ups with JSON. */
  lookUp: (what: Lookup) => string = () => "null";
  /** Forgets all that happened since loading. Far cheaper than loading again. */
  readonly reset: () => void;
  private readonly guests = new Map<string, Guest>();
  private fuel = FUEL;

  static async load(harness: Harness): Promise<Isolate> {
    const paths = Object.keys(harness.files).filter(mechanismIdOf);
    const sources = await Promise.all(
      paths.map(async (path) => ({ path, code: await compileMechanism(harness, path) })),
    );
    // QuickJS's own memory limit does not hold in this build, so the memory itself is capped.
    const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
    const quickjs = await newQuickJSWASMModuleFromVariant(
      newVariant(variant, { wasmMemory, wasmModule: await wasmModule }),
    );
    return watched(() => new Isolate(quickjs.newRuntime(), wasmMemory, sources));
  }

  private constructor(
    private readonly runtime: QuickJSRuntime,
    memory: WebAssembly.Memory,
    sources: readonly { path: string; code: string }[],
  ) {
    runtime.setMaxStackSize(STACK_BYTES);
    runtime.setInterruptHandler(() => --this.fuel < 0);
    for (const { path, code } of sources) {
      try {
        this.guests.set(
          path,
          this.guarded(() => this.start(path, code)),
        );
      } catch (error) {
        throw new HarnessError(`${path} does not load: ${messageOf(error)}`);
      }
    }
    this.reset = snapshot(memory);
  }

  get paths(): string[] {
    return [...this.guests.keys()];
  }

  /** Runs a mechanism until it has a result or waits for an effect. What comes back is untrusted. */
  send(path: string, message: ToGuest, inputJson?: string): unknown {
    const guest = this.guests.get(path) as Guest;
    return this.guarded(() => {
      const immediate = exchange(guest, message, inputJson);
      if (immediate !== "") return JSON.parse(immediate);
      // A promise swallows the interrupt, so the fuel is checked between jobs too.
      while (this.fuel >= 0 && this.runtime.hasPendingJob())
        guest.context.unwrapResult(this.runtime.executePendingJobs(100));
      return JSON.parse(exchange(guest, { type: "poll" }));
    });
  }

  private start(path: string, code: string): Guest {
    const context = this.runtime.newContext();
    const lookUp = context.newFunction("lookUp", (what) =>
      context.newString(this.lookUp(context.getString(what) as Lookup)),
    );
    const boot = `(lookUp) => (${guestRuntime})(${code}, ${JSON.stringify(path)}, lookUp, ${seededRandom})`;
    const booted = context.unwrapResult(context.evalCode(boot, path, { type: "global" }));
    return { context, receive: context.unwrapResult(context.callFunction(booted, context.undefined, lookUp)) };
  }

  private guarded<T>(work: () => T): T {
    this.fuel = FUEL;
    let reason = "";
    try {
      const result = work();
      if (this.fuel >= 0) return result;
    } catch (error) {
      reason = messageOf(error);
    }
    if (this.fuel < 0) throw new HarnessError("ran past the time limit, as an endless loop would");
    throw new HarnessError(/^null$|out of memory/.test(reason) ? `ran out of memory (${MEMORY_MB} MB)` : reason);
  }
}

function exchange({ context, receive }: Guest, message: ToGuest, inputJson?: string): string {
  const args = [JSON.stringify(message), ...(inputJson ? [inputJson] : [])].map((text) => context.newString(text));
  const result = context.unwrapResult(context.callFunction(receive, context.undefined, args));
  for (const arg of args) arg.dispose();
  return result.consume(context.getString);
}
