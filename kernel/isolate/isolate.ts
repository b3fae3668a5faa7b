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
import { HarnessError, messageOf } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import { seededRandom } from "../support/random.ts";
import { type Envelope, guestRuntime, type Lookup, type ToGuest } from "./guest.ts";
import { snapshot, useNativeText } from "./memory.ts";
import { watched } from "./watchdog.ts";

const FIRST_MB = 16;
const MEMORY_MB = 128;
const MAX_GUESTS = 64;
const PAGES_PER_MB = 16;
/** With more, deeply nested JSON uses up Node's own stack first, and a mechanism cannot catch that. */
const STACK_BYTES = 96 * 1024;
/** QuickJS reports every 10,000 jumps and calls. Counting those, not time, gives one verdict on any machine. */
const FUEL = 3000;
/** A string longer than this crosses beside the JSON, which is slow to read and write in the isolate. */
const LONG_TEXT = 256;

const require = createRequire(import.meta.url);
const variant: QuickJSSyncVariant = require("@jitl/quickjs-wasmfile-release-sync").default;
const wasmModule = readFile(require.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")).then(WebAssembly.compile);

export interface Compiled {
  path: string;
  /** The source of an object that maps the mechanism's path, and each path that it imports, to a CommonJS loader. */
  code: string;
}

/** One mechanism in an isolate. It has its own globals, so its state is private. */
export interface Guest {
  context: QuickJSContext;
  receive: QuickJSHandle;
  /** What it says of itself. Untrusted. */
  description: unknown;
}

/**
 * A WebAssembly instance that serves one rollout at a time. It keeps the mechanisms that it has loaded, since
 * harnesses under test differ in only a few, and putting its memory back is far cheaper than loading them again.
 */
export class Isolate {
  /** Answers the running mechanism's look-ups with JSON. */
  lookUp: (what: Lookup, json: string) => string = () => "null";
  /** By their compiled code. */
  private readonly guests = new Map<string, Guest>();
  private restore?: () => void;
  private long?: { text: string; handle: QuickJSHandle };
  private fuel = FUEL;

  static async create(): Promise<Isolate> {
    // QuickJS's own memory limit does not hold in this build, so the memory itself is capped.
    const wasmMemory = new WebAssembly.Memory({ initial: FIRST_MB * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
    const quickjs = await newQuickJSWASMModuleFromVariant(
      newVariant(variant, { wasmMemory, wasmModule: await wasmModule }),
    );
    useNativeText(quickjs, wasmMemory);
    return new Isolate(quickjs.newRuntime(), wasmMemory);
  }

  private constructor(
    private readonly runtime: QuickJSRuntime,
    private readonly memory: WebAssembly.Memory,
  ) {
    runtime.setMaxStackSize(STACK_BYTES);
    runtime.setInterruptHandler(() => --this.fuel < 0);
  }

  /** Once it has grown, it is cheaper to replace than to reuse. */
  get isWorn(): boolean {
    return this.memory.buffer.byteLength > FIRST_MB * MIB || this.guests.size > MAX_GUESTS;
  }

  /** The mechanisms in their first state, whatever happened here before. After a throw the isolate is unusable. */
  prepare(mechanisms: readonly Compiled[]): Guest[] {
    this.long = undefined;
    this.restore?.();
    const missing = mechanisms.filter(({ code }) => !this.guests.has(code));
    if (missing.length > 0) {
      watched(() => {
        for (const mechanism of missing) this.guests.set(mechanism.code, this.start(mechanism));
      });
      this.restore = snapshot(this.memory);
    }
    return mechanisms.map(({ code }) => this.guests.get(code) as Guest);
  }

  /** Runs a mechanism until it has a result or waits for an effect. What comes back is untrusted. */
  send(guest: Omit<Guest, "description">, message: ToGuest, payload?: unknown): unknown {
    return this.guarded(() => {
      const { rest, key, text } = withoutLongText(payload);
      const long = text === undefined ? undefined : this.handleOf(guest.context, text);
      let json = exchange(guest, { ...message, longKey: key, payload: rest }, long);
      const output = bareText(json);
      if (output !== undefined) return { output };
      if (!json.startsWith("{")) {
        this.runJobs(guest.context);
        json = exchange(guest, { type: "poll" });
      }
      const sent = JSON.parse(json);
      return text !== undefined && sent?.returnsLong ? { output: { ...sent.output, output: text } } : sent;
    });
  }

  /** A command's output goes to one mechanism after another, and is copied in only once. */
  private handleOf(context: QuickJSContext, text: string): QuickJSHandle {
    if (this.long?.text === text) return this.long.handle;
    this.long?.handle.dispose();
    this.long = { text, handle: context.newString(text) };
    return this.long.handle;
  }

  private start({ path, code }: Compiled): Guest {
    const context = this.runtime.newContext();
    const lookUp = context.newFunction("lookUp", (what, json) =>
      context.newString(this.lookUp(context.getString(what) as Lookup, json ? context.getString(json) : "")),
    );
    const boot = `(lookUp) => (${guestRuntime})(${code}, ${JSON.stringify(path)}, lookUp, ${seededRandom})`;
    try {
      const receive = this.guarded(() => {
        const booted = context.unwrapResult(context.evalCode(boot, path, { type: "global" }));
        return context.unwrapResult(context.callFunction(booted, context.undefined, lookUp));
      });
      const description = this.send({ context, receive }, { type: "describe" });
      // A job left waiting would run in a later rollout, perhaps of a harness without this mechanism.
      this.guarded(() => this.runJobs(context));
      return { context, receive, description };
    } catch (error) {
      throw new HarnessError(`${path} does not load: ${messageOf(error)}`);
    }
  }

  /** A promise swallows the interrupt, so the fuel is checked between jobs too. */
  private runJobs(context: QuickJSContext): void {
    while (this.fuel >= 0 && this.runtime.hasPendingJob()) context.unwrapResult(this.runtime.executePendingJobs(100));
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

/** Takes out a field that holds a long string. A bare string cannot carry a NUL or half a surrogate pair. */
function withoutLongText(payload: unknown): { rest: unknown; key?: string; text?: string } {
  const fields = typeof payload === "object" && payload !== null ? Object.entries(payload) : [];
  const [key, text] = fields.find(([, value]) => typeof value === "string" && value.length > LONG_TEXT) ?? [];
  if (key === undefined || text.includes("\0") || !text.isWellFormed()) return { rest: payload };
  return { rest: { ...(payload as object), [key]: "" }, key, text };
}

/** A text that came behind its length, unless a NUL or half a surrogate pair spoiled it on the way. */
function bareText(sent: string): string | undefined {
  const [head, length] = /^(\d+) /.exec(sent) ?? [];
  const text = head && sent.slice(head.length);
  return text?.length === Number(length) && !text.includes("\ufffd") ? text : undefined;
}

function exchange(
  { context, receive }: Omit<Guest, "description">,
  message: ToGuest & Envelope,
  long?: QuickJSHandle,
): string {
  const json = context.newString(JSON.stringify(message));
  const result = context.unwrapResult(context.callFunction(receive, context.undefined, long ? [json, long] : [json]));
  json.dispose();
  return result.consume(context.getString);
}
