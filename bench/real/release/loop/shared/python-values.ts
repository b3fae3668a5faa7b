/** Python's values and common built-ins. None is null, lists and tuples are arrays, dicts are Maps, and ints and floats are numbers. */
export type Value = any;
export type Keywords = Map<string, Value>;
export type Callable = (args: Value[], keywords: Keywords) => Value;

export const NO_KEYWORDS: Keywords = new Map();
const LONGEST = 100_000;

export function fail(why: string): never {
  throw new Error(why);
}

const isText = (v: Value): boolean => typeof v === "string";
const isList = (v: Value): boolean => Array.isArray(v);
const isNumber = (v: Value): boolean => typeof v === "number" || typeof v === "boolean";
const num = (v: Value): number => (isNumber(v) ? Number(v) : fail("not a number"));
const text = (v: Value): string => (isText(v) ? v : fail("not a string"));
const size = (v: Value): number => (isText(v) || isList(v) ? v.length : v instanceof Map || v instanceof Set ? v.size : fail("no length"));
const bounded = (v: Value): Value => (v.length > LONGEST ? fail("too long") : v);
export const keyOf = (v: Value): Value => (typeof v === "object" && v !== null ? fail("unsupported key") : v);
export const truthy = (v: Value): boolean => (isList(v) || v instanceof Map || v instanceof Set ? size(v) > 0 : Boolean(v));
export const items = (v: Value): Value[] => (v instanceof Map ? [...v.keys()] : isText(v) || isList(v) || v instanceof Set ? [...v] : fail("not iterable"));

export function show(v: Value): string {
  if (isText(v)) return v;
  if (typeof v === "number") return Number.isFinite(v) ? String(Number.isInteger(v) ? v : Number(v.toPrecision(15))) : fail("not finite");
  return typeof v === "boolean" ? (v ? "True" : "False") : fail("no plain value");
}

export function equal(a: Value, b: Value): boolean {
  return isList(a) && isList(b) ? a.length === b.length && a.every((x: Value, at: number) => equal(x, b[at])) : a === b;
}

export function order(a: Value, b: Value): number {
  if (isList(a) && isList(b)) {
    for (let at = 0; at < Math.min(a.length, b.length); at++) if (!equal(a[at], b[at])) return order(a[at], b[at]);
    return a.length - b.length;
  }
  return (isText(a) && isText(b)) || (isNumber(a) && isNumber(b)) ? (a < b ? -1 : a > b ? 1 : 0) : fail("not comparable");
}

export function contains(whole: Value, part: Value): boolean {
  return isText(whole) ? whole.includes(text(part)) : items(whole).some((x) => equal(x, part));
}

export function arithmetic(op: string, a: Value, b: Value): Value {
  if (op === "+" && ((isText(a) && isText(b)) || (isList(a) && isList(b)))) return bounded(a.concat(b));
  if (op === "*" && !isNumber(a)) {
    if (size(a) * num(b) > LONGEST || b > LONGEST) fail("too long");
    return isText(a) ? a.repeat(Math.max(0, b)) : Array.from({ length: b }, () => items(a)).flat();
  }
  if (a instanceof Set && b instanceof Set && "-&|".includes(op))
    return new Set(op === "|" ? [...a, ...b] : [...a].filter((x) => b.has(x) === (op === "&")));
  const x = num(a);
  const y = num(b);
  if (op === "+") return x + y;
  if (op === "-") return x - y;
  if (op === "*") return x * y;
  if (op === "**") return x ** y;
  if (y === 0) fail("division by zero");
  return op === "/" ? x / y : op === "//" ? Math.floor(x / y) : op === "%" ? x - y * Math.floor(x / y) : fail("unsupported operator");
}

export function position(v: Value, index: Value): number {
  const at = num(index) < 0 ? size(v) + index : Number(index);
  return (isText(v) || isList(v)) && Number.isInteger(at) && at >= 0 && at < v.length ? at : fail("bad index");
}

export const lookUp = (v: Value, key: Value): Value => (v instanceof Map ? (v.has(key) ? v.get(key) : fail("no such key")) : v[position(v, key)]);

export function sliced(v: Value, from: Value, to: Value, step: Value): Value {
  if (!isText(v) && !isList(v)) fail("no sequence");
  const by = step === null ? 1 : num(step);
  if (by === 0 || (by < 0 && (from !== null || to !== null))) fail("unsupported slice");
  const part = by < 0 ? items(v).reverse() : items(v).slice(from === null ? 0 : num(from), to === null ? undefined : num(to));
  const kept = part.filter((_, at) => at % by === 0);
  return isText(v) ? kept.join("") : kept;
}

function sorted(v: Value, keywords: Keywords): Value[] {
  const key = keywords.get("key");
  const sign = truthy(keywords.get("reverse")) ? -1 : 1;
  const keyed = items(v).map((x) => ({ x, by: key ? key([x], NO_KEYWORDS) : x }));
  return keyed.sort((a, b) => sign * order(a.by, b.by)).map(({ x }) => x);
}

const extreme = (reverse: boolean): Callable => (args, keywords) => {
  const all = sorted(args.length > 1 ? args : args[0], new Map<string, Value>([...keywords, ["reverse", reverse]]));
  return all.length > 0 ? all[0] : keywords.has("default") ? keywords.get("default") : fail("empty");
};

function split(s: string, mark: Value, most: number): string[] {
  if (mark === undefined || mark === null) {
    const words = s.split(/\s+/).filter(Boolean);
    return most < 0 || words.length <= most ? words : [...words.slice(0, most), words.slice(most).join(" ")];
  }
  const parts = s.split(text(mark) || fail("empty separator"));
  return most < 0 || parts.length <= most ? parts : [...parts.slice(0, most), parts.slice(most).join(mark)];
}

function strip(s: string, marks: Value, left: boolean, right: boolean): string {
  const goes = (c: string): boolean => (isText(marks) ? marks.includes(c) : /\s/.test(c));
  let from = 0;
  let to = s.length;
  while (left && from < to && goes(s.charAt(from))) from++;
  while (right && from < to && goes(s.charAt(to - 1))) to--;
  return s.slice(from, to);
}

const table = (entries: Record<string, Callable>): Map<string, Value> => new Map(Object.entries(entries));
const found = (at: number): number => (at < 0 ? fail("not found") : at);
const done = (_: unknown): null => null;

function textMethods(s: string): Record<string, Callable> {
  const is = (pattern: RegExp): Callable => () => pattern.test(s);
  return {
    split: ([mark, most], keywords) => split(s, mark ?? keywords.get("sep"), most ?? keywords.get("maxsplit") ?? -1),
    splitlines: () => (s === "" ? [] : s.replace(/\r?\n$/, "").split(/\r?\n/)),
    partition: ([mark]) => (s.includes(mark) ? [s.slice(0, s.indexOf(mark)), mark, s.slice(s.indexOf(mark) + mark.length)] : [s, "", ""]),
    strip: ([marks]) => strip(s, marks, true, true),
    lstrip: ([marks]) => strip(s, marks, true, false),
    rstrip: ([marks]) => strip(s, marks, false, true),
    lower: () => s.toLowerCase(),
    upper: () => s.toUpperCase(),
    capitalize: () => s.charAt(0).toUpperCase() + s.slice(1).toLowerCase(),
    title: () => s.toLowerCase().replace(/\b[a-z]/g, (c) => c.toUpperCase()),
    join: ([v]) => bounded(items(v).map(text).join(s)),
    replace: ([old, fresh, most]) => bounded(split(s, text(old), most ?? -1).join(text(fresh))),
    startswith: ([p]) => [p].flat().some((x) => s.startsWith(text(x))),
    endswith: ([p]) => [p].flat().some((x) => s.endsWith(text(x))),
    find: ([p, from]) => s.indexOf(text(p), from),
    rfind: ([p]) => s.lastIndexOf(text(p)),
    index: ([p, from]) => found(s.indexOf(text(p), from)),
    count: ([p]) => s.split(text(p)).length - 1,
    zfill: ([width]) => s.padStart(Math.min(num(width), 100), "0"),
    isdigit: is(/^\d+$/),
    isnumeric: is(/^\d+$/),
    isalpha: is(/^\p{L}+$/u),
    isalnum: is(/^[\p{L}\d]+$/u),
    isspace: is(/^\s+$/),
    isupper: () => s === s.toUpperCase() && s !== s.toLowerCase(),
    islower: () => s === s.toLowerCase() && s !== s.toUpperCase(),
  };
}

function listMethods(list: Value[]): Record<string, Callable> {
  return {
    append: ([x]) => done(list.push(x)),
    extend: ([v]) => done(bounded(list).push(...items(v))),
    insert: ([at, x]) => done(list.splice(num(at), 0, x)),
    pop: ([at]) => list.splice(position(list, at ?? -1), 1)[0],
    remove: ([x]) => done(list.splice(found(list.findIndex((y) => equal(x, y))), 1)),
    index: ([x]) => found(list.findIndex((y) => equal(x, y))),
    count: ([x]) => list.filter((y) => equal(x, y)).length,
    sort: (_, keywords) => done(list.splice(0, list.length, ...sorted(list, keywords))),
    reverse: () => done(list.reverse()),
    copy: () => [...list],
  };
}

function dictMethods(dict: Map<Value, Value>): Record<string, Callable> {
  return {
    get: ([key, otherwise]) => (dict.has(key) ? dict.get(key) : (otherwise ?? null)),
    keys: () => [...dict.keys()],
    values: () => [...dict.values()],
    items: () => [...dict],
    setdefault: ([key, x]) => (dict.has(key) ? dict : dict.set(keyOf(key), x ?? null)).get(key),
    most_common: ([n]) => [...dict].sort((a, b) => order(b[1], a[1])).slice(0, n),
  };
}

/** A module, or any other thing that has only named members. */
const holder = (entries: Record<string, Callable>): Value => ({ members: table(entries) });

export function member(v: Value, name: string): Value {
  let members: Map<string, Value> | undefined;
  if (isText(v)) members = table(textMethods(v));
  else if (isList(v)) members = table(listMethods(v));
  else if (v instanceof Map) members = table(dictMethods(v));
  else if (v instanceof Set) members = table({ add: ([x]) => done(v.add(keyOf(x))) });
  else if (v === BUILT_INS.get("dict")) members = table({ fromkeys: ([keys]) => new Map(items(keys).map((key) => [keyOf(key), null])) });
  else if (v === BUILT_INS.get("str")) return (args: Value[], keywords: Keywords) => member(text(args[0]), name)(args.slice(1), keywords);
  else members = v?.members;
  return members?.get(name) ?? fail(`no member ${name}`);
}

const pattern = (source: Value, flags = ""): RegExp => (/[+*]\)[+*]/.test(text(source)) ? fail("may not end") : new RegExp(source, flags));
const matched = (match: RegExpExecArray | null): Value => match && holder({ group: ([n]) => match[n ?? 0] ?? null, groups: () => match.slice(1) });
/** Flags and counts are not supported, and must not be ignored. */
const taking = (count: number, run: Callable): Callable => (args, keywords) => (args.length === count && keywords.size === 0 ? run(args, keywords) : fail("unsupported"));
const total = (v: Value, start: Value = 0): Value => items(v).reduce((a, b) => arithmetic("+", a, b), start);

export const BUILT_INS: Map<string, Value> = table({
  len: ([v]) => size(v),
  int: taking(1, ([v]) => (isText(v) ? (/^\s*[-+]?\d+\s*$/.test(v) ? Number(v) : fail("no int")) : Math.trunc(num(v)))),
  float: ([v]) => {
    const value = isText(v) ? Number(v.trim().replace(/inf$/, "Infinity") || "none") : num(v);
    return Number.isNaN(value) ? fail("no float") : value;
  },
  str: ([v]) => show(v),
  bool: ([v]) => truthy(v),
  list: ([v]) => items(v ?? []),
  tuple: ([v]) => items(v ?? []),
  set: ([v]) => new Set(items(v ?? []).map(keyOf)),
  dict: ([v]) => new Map(v instanceof Map ? v : items(v ?? []).map((pair): [Value, Value] => [keyOf(lookUp(pair, 0)), lookUp(pair, 1)])),
  Counter: ([v]) => items(v).reduce((counts, x) => counts.set(keyOf(x), (counts.get(x) ?? 0) + 1), new Map()),
  sum: ([v, start]) => total(v, start),
  min: extreme(false),
  max: extreme(true),
  abs: ([v]) => Math.abs(num(v)),
  round: ([v, digits]) => Number(num(v).toFixed(digits ?? 0)),
  sorted: ([v], keywords) => sorted(v, keywords),
  reversed: ([v]) => items(v).reverse(),
  enumerate: ([v, start], keywords) => items(v).map((x, at) => [at + (start ?? keywords.get("start") ?? 0), x]),
  zip: (args) => {
    const lists = args.map(items);
    return (lists[0] ?? []).flatMap((_, at) => (lists.every((list) => at < list.length) ? [lists.map((list) => list[at])] : []));
  },
  range: (args) => {
    const [from = 0, to = 0, by = 1] = (args.length === 1 ? [0, args[0]] : args).map(num);
    const length = Math.max(0, Math.ceil((to - from) / by));
    return length <= LONGEST ? Array.from({ length }, (_, at) => from + at * by) : fail("too long");
  },
  map: ([f, v]) => items(v).map((x) => f([x], NO_KEYWORDS)),
  filter: ([f, v]) => items(v).filter((x) => truthy(f ? f([x], NO_KEYWORDS) : x)),
  any: ([v]) => items(v).some(truthy),
  all: ([v]) => items(v).every(truthy),
  next: (args) => (size(args[0]) > 0 ? lookUp(args[0], 0) : args.length > 1 ? args[1] : fail("empty")),
  isinstance: ([v, kinds]) => {
    const names = isText(v) ? ["str"] : isList(v) ? ["list", "tuple"] : v instanceof Map ? ["dict"] : isNumber(v) ? [Number.isInteger(v) ? "int" : "float"] : [];
    return names.some((name) => [kinds].flat().includes(BUILT_INS.get(name)));
  },
});
BUILT_INS.set("math", holder({ floor: ([v]) => Math.floor(num(v)), ceil: ([v]) => Math.ceil(num(v)), sqrt: ([v]) => Math.sqrt(num(v)) }));
BUILT_INS.set(
  "re",
  holder({
    findall: taking(2, ([p, s]) => [...text(s).matchAll(pattern(p, "g"))].map((m) => (m.length > 2 ? m.slice(1) : (m[m.length - 1] ?? "")))),
    search: taking(2, ([p, s]) => matched(pattern(p).exec(text(s)))),
    match: taking(2, ([p, s]) => matched(pattern(p, "y").exec(text(s)))),
    split: taking(2, ([p, s]) => text(s).split(pattern(p))),
    sub: taking(3, ([p, to, s]) => bounded(text(s).replace(pattern(p, "g"), text(to).replaceAll("$", "$$$$").replace(/\\(\d)/g, "$$$1")))),
  }),
);
