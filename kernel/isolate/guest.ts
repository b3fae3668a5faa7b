import type { Random } from "../support/random.ts";

/** What the kernel sends to a mechanism. */
export type ToGuest =
  | { type: "describe" }
  | { type: "call"; hook: string; step: number; seconds: number }
  | { type: "answer"; seconds: number }
  | { type: "poll" };

export interface Envelope {
  /** The field of the payload whose long string travels apart. */
  longKey?: string;
  /** A hook's input or an effect's answer. */
  payload?: unknown;
}

/** What a mechanism may look up or tell for free, in the middle of a hook. */
export type Lookup =
  "setting" | "tools" | "messages" | "fullOutput" | "seed" | "files" | "published" | "publish" | "note";

type Loader = (exports: { exports: Record<string, unknown> }, require: (path: string) => unknown) => void;

interface Definition {
  params?: Record<string, { value: number }>;
  when?: (input: unknown, context: object) => unknown;
  tools?: Record<string, { run(input: unknown, context: object): unknown }>;
  hooks?: Record<string, (input: unknown, context: object) => unknown>;
}

/**
 * Runs inside the isolate, once for each mechanism, so it may use nothing but its arguments. The mechanism can
 * subvert all of this, but gains nothing: the kernel checks whatever comes out.
 */
export function guestRuntime(
  loaders: Record<string, Loader>,
  entry: string,
  lookUp: (what: Lookup, json?: string) => string,
  seededRandom: (seed: number) => Random,
): (message: string, long?: string) => string {
  const loaded: Record<string, { exports: Record<string, unknown> }> = {};
  const waiting: { effect: object; resolve: (value: unknown) => void }[] = [];
  const known: Partial<Record<Lookup, unknown>> = {};
  let messages: unknown[] = [];
  let outcome: { output?: unknown; error?: string } | undefined;
  let lastLong: string | undefined;
  let random: Random | undefined = seededRandom(0);
  let now = (): number => 0;

  const setting = (): { task: object; model: object; startedAt: number } => lookUpOnce("setting") as never;
  const ask = (effect: object): Promise<unknown> => new Promise((resolve) => waiting.push({ effect, resolve }));

  Math.random = () => {
    random ??= seededRandom(Number(lookUp("seed")));
    return random();
  };
  const RealDate = Date;
  RealDate.now = () => now();
  RealDate.prototype.constructor = globalThis.Date = new Proxy(RealDate, {
    construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [now()]),
    apply: () => new RealDate(now()).toString(),
  });

  function lookUpOnce(what: Lookup): unknown {
    known[what] ??= JSON.parse(lookUp(what));
    return known[what];
  }

  function load(path: string): Record<string, unknown> {
    const loader = loaders[path];
    if (!loader) throw new Error(`imports ${path}, which is neither the contract nor its module's shared code`);
    if (!loaded[path]) {
      loaded[path] = { exports: {} };
      loader(loaded[path], load);
    }
    return loaded[path].exports;
  }

  const definition = load(entry).default as Definition | undefined;
  const context = {
    step: 0,
    seconds: 0,
    params: Object.fromEntries(Object.entries(definition?.params ?? {}).map(([name, { value }]) => [name, value])),
    ask: (asked: unknown) =>
      ask(typeof asked === "object" ? { type: "question", question: asked } : { type: "ask", prompt: asked }),
    // `list.map(power)` passes an index and the list too, which are no arguments of the power.
    terminal: (action: object, name?: string, list?: unknown) =>
      ask({ type: "terminal", action, name: list ? undefined : name }),
    inspect(command: string, given?: { waitSeconds?: number }, list?: unknown) {
      // JSON has no Infinity.
      const options = given?.waitSeconds === Infinity ? { ...given, waitSeconds: Number.MAX_SAFE_INTEGER } : given;
      return ask({ type: "inspect", command, options: list ? undefined : options });
    },
    read: (path: string) => ask({ type: "read", path }),
    write: (path: string, text: string) => ask({ type: "write", path, text }),
    save: (name: string, text: string) => ask({ type: "save", name, text }),
    checkpoint: (folders?: string[]) => ask({ type: "checkpoint", folders }),
    note: (text: string, options?: object) => void lookUp("note", JSON.stringify({ text, options })),
    publish: (value: unknown) => void lookUp("publish", JSON.stringify(value) ?? ""),
    published(id: string) {
      const json = lookUp("published", id);
      return json ? JSON.parse(json) : undefined;
    },
    get files() {
      return lookUpOnce("files");
    },
    get task() {
      return setting().task;
    },
    get model() {
      return setting().model;
    },
    get tools() {
      return context.step === 0 ? JSON.parse(lookUp("tools")) : lookUpOnce("tools");
    },
    get fullOutput() {
      return JSON.parse(lookUp("fullOutput"));
    },
    get messages() {
      const { keep, add } = JSON.parse(lookUp("messages"));
      if (keep < messages.length || add.length > 0) messages = messages.slice(0, keep).concat(add);
      return messages;
    },
  };

  function fail(error: unknown): void {
    outcome = { error: String(error ?? "out of memory") };
  }

  function call(hook: string, input: unknown): void {
    outcome = undefined;
    waiting.length = 0;
    const tool = hook.startsWith("tools.") ? definition?.tools?.[hook.slice("tools.".length)] : undefined;
    const handler = tool?.run ?? (hook === "when" ? definition?.when : definition?.hooks?.[hook]);
    const value = handler?.(input, context);
    if (value instanceof Promise) value.then((output) => (outcome = { output }), fail);
    else outcome = { output: value };
  }

  /** A tool's result that passes the long string on need not send it back. */
  function outcomeJson(): string {
    const result = outcome?.output as { output?: unknown } | undefined;
    const returnsLong = lastLong !== undefined && result?.output === lastLong;
    return JSON.stringify(returnsLong ? { output: { ...result, output: "" }, returnsLong } : outcome);
  }

  return (json, long) => {
    const message: ToGuest & Envelope = JSON.parse(json);
    if (message.type === "describe") {
      const described = { ...definition, hooks: Object.keys(definition?.hooks ?? {}), when: !!definition?.when };
      // JSON would leave a function out, and with it the name of a field that is misplaced.
      return JSON.stringify(described, (_, value) => (typeof value === "function" ? "function" : value));
    }
    if (message.type === "poll")
      return outcome ? outcomeJson() : JSON.stringify({ effect: waiting[0]?.effect, stuck: !waiting[0] });
    const { payload, longKey } = message;
    if (longKey) (payload as Record<string, unknown>)[longKey] = long;
    lastLong = long;
    context.seconds = message.seconds;
    if (message.type === "answer") waiting.shift()?.resolve(payload);
    else {
      if (message.step !== context.step || message.step === 0) random = undefined;
      now = () => setting().startedAt + Math.round(context.seconds * 1000);
      context.step = message.step;
      call(message.hook, payload);
    }
    // A text goes back bare, behind its length, since quoting it is slow here.
    if (typeof outcome?.output === "string") return `${outcome.output.length} ${outcome.output}`;
    return outcome ? outcomeJson() : "";
  };
}
