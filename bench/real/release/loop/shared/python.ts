/** Runs the plain subset of Python that short data functions use, where the sandbox has no Python. It has no I/O, and throws on all else. */
import { arithmetic, BUILT_INS, contains, equal, fail, items, keyOf, lookUp, member, NO_KEYWORDS, order, position, show, sliced, truthy } from "./python-values.ts";
import type { Callable, Keywords, Value } from "./python-values.ts";

interface Scope {
  names: Map<string, Value>;
  outer?: Scope;
}
interface Expression {
  get: (scope: Scope) => Value;
  set?: (scope: Scope, value: Value) => void;
}
type Exit = { by: string; value?: Value } | undefined;
type Statement = (scope: Scope) => Exit;

const TOKEN = /[ \t]+|#.*|\\\n|\n[ \t]*|[rf]{0,2}(?:"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\d+\.?\d*|\w+|\*\*=?|\/\/=?|->|[-+*\/%<>=!]=|./g;
const STRING = /^([rf]{0,2})("""|'''|"|')([\s\S]*)\2$/;
const RESERVED = /^(?:if|else|elif|for|in|is|and|or|not|while|def|return|with|class|yield|del|try|except)$/;
const [LINE, IN, OUT] = ["<line>", "<in>", "<out>"] as const;
const ESCAPES = new Map([["n", "\n"], ["t", "\t"], ["r", "\r"], ["\\", "\\"], ["'", "'"], ['"', '"']]);

let tokens: string[] = [];
let at = 0;
let fuel = 0;
let depth = 0;

function spend(): void {
  if (--fuel < 0) fail("too much work");
}

function tokenize(source: string): string[] {
  const found: string[] = [];
  const indents = [0];
  let open = 0;
  let indent: number | undefined;
  for (const token of source.match(TOKEN) ?? []) {
    if (token.startsWith("\n")) indent = open === 0 ? token.length - 1 : undefined;
    if (/^(?:\s|#|\\\n)/.test(token)) continue;
    if (indent !== undefined && found.length > 0) {
      found.push(LINE);
      if (indent > (indents.at(-1) ?? 0)) {
        indents.push(indent);
        found.push(IN);
      }
      for (; indent < (indents.at(-1) ?? 0); indents.pop()) found.push(OUT);
    }
    indent = undefined;
    open += /^[([{]$/.test(token) ? 1 : /^[)\]}]$/.test(token) ? -1 : 0;
    found.push(token);
  }
  return [...found, LINE, ...indents.slice(1).map(() => OUT)];
}

const peek = (ahead = 0): string => tokens[at + ahead] ?? "";
const next = (): string => tokens[at++] ?? fail("unexpected end");
const sees = (...wanted: string[]): boolean => wanted.includes(peek());
const takes = (wanted: string): boolean => sees(wanted) && ++at > 0;
const expect = (wanted: string): boolean => takes(wanted) || fail(`expected ${wanted}`);
const constant = (value: Value): Expression => ({ get: () => value });
const inner = (outer: Scope): Scope => ({ names: new Map(), outer });
const assign = (target: Expression, scope: Scope, value: Value): void => (target.set ? target.set(scope, value) : fail("cannot assign"));

function sequence(parts: Expression[]): Expression {
  return {
    get: (scope) => parts.map((part) => part.get(scope)),
    set(scope, value) {
      const values = items(value);
      if (values.length !== parts.length) fail("cannot unpack");
      parts.forEach((part, n) => assign(part, scope, values[n]));
    },
  };
}

function commas(first: Expression, one: () => Expression): Expression[] {
  const parts = [first];
  while (takes(",") && !sees(")", "]", "}", "=", "in", LINE)) parts.push(one());
  return parts;
}

function several(one: () => Expression): Expression {
  const first = one();
  return sees(",") ? sequence(commas(first, one)) : first;
}

function comprehension(element: Expression): Expression {
  const clauses: { target?: Expression; source: Expression }[] = [];
  while (sees("for", "if")) {
    const target = next() === "for" ? several(postfix) : undefined;
    if (target) expect("in");
    clauses.push(target ? { target, source: either() } : { source: either() });
  }
  return {
    get(outer) {
      const scope = inner(outer);
      const results: Value[] = [];
      const walk = (n: number): void => {
        spend();
        const clause = clauses[n];
        if (!clause) results.push(element.get(scope));
        else if (clause.target) {
          for (const value of items(clause.source.get(scope))) {
            assign(clause.target, scope, value);
            walk(n + 1);
          }
        } else if (truthy(clause.source.get(scope))) walk(n + 1);
      };
      walk(0);
      return results;
    },
  };
}

function listed(first: Expression, one: () => Expression, end: string): Expression {
  const list = sees("for") ? comprehension(first) : sequence(commas(first, one));
  expect(end);
  return list;
}

function stringOf(token: string): Expression {
  const [, prefix = "", , raw = ""] = STRING.exec(token) ?? [];
  const body = prefix.includes("r") ? raw : raw.replace(/\\(.)/g, (all, c: string) => ESCAPES.get(c) ?? all);
  if (!prefix.includes("f")) return constant(body);
  const outside = { tokens, at };
  const parts = body.split(/\{([^{}]+)\}/).map((part, n): Expression => {
    if (n % 2 === 0) return constant(part);
    tokens = tokenize(part);
    at = 0;
    const value = expression();
    const digits = /:\.(\d)f$/.exec(part)?.[1];
    if (digits === undefined) expect(LINE);
    return { get: (scope) => (digits === undefined ? show(value.get(scope)) : value.get(scope).toFixed(Number(digits))) };
  });
  ({ tokens, at } = outside);
  return { get: (scope) => parts.map((part) => part.get(scope)).join("") };
}

function atom(): Expression {
  const token = next();
  if (STRING.test(token)) return stringOf(token);
  if (/^\d/.test(token)) return constant(Number(token));
  if (token === "None" || token === "True" || token === "False") return constant(token === "None" ? null : token === "True");
  if (token === "[") return takes("]") ? sequence([]) : listed(expression(), expression, "]");
  if (token === "(") {
    if (takes(")")) return sequence([]);
    const first = expression();
    return takes(")") ? first : listed(first, expression, ")");
  }
  if (token === "{") {
    if (takes("}")) return { get: () => new Map() };
    const first = expression();
    const paired = (key: Expression): Expression => (expect(":") ? sequence([key, expression()]) : key);
    const kind = sees(":") ? "dict" : "set";
    const list = kind === "dict" ? listed(paired(first), () => paired(expression()), "}") : listed(first, expression, "}");
    return { get: (scope) => BUILT_INS.get(kind)([list.get(scope)], NO_KEYWORDS) };
  }
  if (!/^\w+$/.test(token) || RESERVED.test(token)) fail(`unexpected ${token}`);
  return {
    get(scope) {
      for (let s: Scope | undefined = scope; s; s = s.outer) if (s.names.has(token)) return s.names.get(token);
      return fail(`no name ${token}`);
    },
    set: (scope, value) => void scope.names.set(token, value),
  };
}

function call(callee: Expression): Expression {
  const args: Expression[] = [];
  const keywords: [string, Expression][] = [];
  while (!takes(")")) {
    if (peek(1) === "=") {
      const name = next();
      next();
      keywords.push([name, expression()]);
    } else {
      const arg = expression();
      args.push(sees("for") ? comprehension(arg) : arg);
    }
    if (!sees(")")) expect(",");
  }
  return {
    get(scope) {
      spend();
      return callee.get(scope)(args.map((arg) => arg.get(scope)), new Map(keywords.map(([name, arg]) => [name, arg.get(scope)])));
    },
  };
}

function subscript(whole: Expression): Expression {
  const bound = (): Expression => (sees(":", "]") ? constant(null) : expression());
  const key = bound();
  if (takes(":")) {
    const to = bound();
    const step = takes(":") ? bound() : constant(null);
    expect("]");
    return { get: (scope) => sliced(whole.get(scope), key.get(scope), to.get(scope), step.get(scope)) };
  }
  expect("]");
  return {
    get: (scope) => lookUp(whole.get(scope), key.get(scope)),
    set(scope, value) {
      const held = whole.get(scope);
      if (held instanceof Map) held.set(keyOf(key.get(scope)), value);
      else held[position(held, key.get(scope))] = value;
    },
  };
}

function postfix(): Expression {
  let result = atom();
  while (sees("(", "[", ".")) {
    const left: Expression = result;
    const mark = next();
    const name = mark === "." ? next() : "";
    result = mark === "(" ? call(left) : mark === "[" ? subscript(left) : { get: (scope) => member(left.get(scope), name) };
  }
  return result;
}

const operation = (op: string, a: Expression, b: Expression): Expression => ({ get: (scope) => arithmetic(op, a.get(scope), b.get(scope)) });

function unary(): Expression {
  if (sees("-", "+")) return operation(next(), constant(0), unary());
  const base = postfix();
  return takes("**") ? operation("**", base, unary()) : base;
}

const LEVELS = [["|"], ["&"], ["+", "-"], ["*", "/", "//", "%"]];

function binary(level = 0): Expression {
  const ops = LEVELS[level];
  if (!ops) return unary();
  let left = binary(level + 1);
  while (sees(...ops)) left = operation(next(), left, binary(level + 1));
  return left;
}

function compare(op: string, a: Value, b: Value): boolean {
  if (op === "in" || op === "not") return contains(b, a) === (op === "in");
  if (op === "==" || op === "is" || op === "!=") return equal(a, b) === (op !== "!=");
  const sign = order(a, b);
  return sign === 0 ? op.endsWith("=") : sign < 0 === op.startsWith("<");
}

function negation(): Expression {
  if (takes("not")) {
    const operand = negation();
    return { get: (scope) => !truthy(operand.get(scope)) };
  }
  const first = binary();
  const rest: [string, Expression][] = [];
  while (sees("<", ">", "<=", ">=", "==", "!=", "in", "not", "is")) {
    const op = next();
    if (op === "not") expect("in");
    rest.push([op === "is" && takes("not") ? "!=" : op, binary()]);
  }
  if (rest.length === 0) return first;
  return {
    get(scope) {
      let left = first.get(scope);
      return rest.every(([op, right]) => compare(op, left, (left = right.get(scope))));
    },
  };
}

function logical(word: string, one: () => Expression): Expression {
  const left = one();
  if (!takes(word)) return left;
  const right = logical(word, one);
  return {
    get(scope) {
      const value = left.get(scope);
      return truthy(value) === (word === "or") ? value : right.get(scope);
    },
  };
}

function either(): Expression {
  return logical("or", () => logical("and", negation));
}

type Parameter = { name: string; otherwise: Expression | undefined };

function parameters(end: string): Parameter[] {
  const found: Parameter[] = [];
  while (!takes(end)) {
    const name = next();
    if (end === ")" && takes(":")) annotation(",", ")", "=");
    found.push({ name, otherwise: takes("=") ? expression() : undefined });
    if (!sees(end)) expect(",");
  }
  return found;
}

function annotation(...ends: string[]): void {
  for (let open = 0; open > 0 || !sees(...ends); ) {
    const token = next();
    open += token === "[" ? 1 : token === "]" ? -1 : 0;
  }
}

function closure(wanted: Parameter[], body: (scope: Scope) => Value, outer: Scope): Callable {
  return (args: Value[], keywords: Keywords) => {
    spend();
    if (args.length > wanted.length || depth > 20) fail("bad call");
    const scope = inner(outer);
    wanted.forEach(({ name, otherwise }, n) =>
      scope.names.set(name, n < args.length ? args[n] : keywords.has(name) ? keywords.get(name) : (otherwise ?? fail("missing argument")).get(outer)),
    );
    depth++;
    try {
      return body(scope);
    } finally {
      depth--;
    }
  };
}

function expression(): Expression {
  if (takes("lambda")) {
    const wanted = parameters(":");
    const body = expression();
    return { get: (scope) => closure(wanted, body.get, scope) };
  }
  const value = either();
  if (!takes("if")) return value;
  const test = either();
  expect("else");
  const otherwise = expression();
  return { get: (scope) => (truthy(test.get(scope)) ? value : otherwise).get(scope) };
}

const nothing: Statement = () => undefined;

function block(): Statement {
  expect(":");
  if (!takes(LINE)) return statement();
  expect(IN);
  const body: Statement[] = [];
  while (!takes(OUT)) body.push(statement());
  return (scope) => {
    for (const step of body) {
      const exit = step(scope);
      if (exit) return exit;
    }
    return undefined;
  };
}

function conditional(): Statement {
  const test = expression();
  const body = block();
  const otherwise = takes("elif") ? conditional() : takes("else") ? block() : nothing;
  return (scope) => (truthy(test.get(scope)) ? body : otherwise)(scope);
}

function loop(target: Expression | undefined): Statement {
  if (target) expect("in");
  const source = several(expression);
  const body = block();
  return (scope) => {
    const values = target ? items(source.get(scope)) : [];
    for (let n = 0; target ? n < values.length : truthy(source.get(scope)); n++) {
      spend();
      if (target) assign(target, scope, values[n]);
      const exit = body(scope);
      if (exit?.by === "return") return exit;
      if (exit?.by === "break") break;
    }
    return undefined;
  };
}

function simple(): Statement {
  if (sees("import", "from", "pass", "assert", "raise")) {
    const raises = sees("raise");
    while (!sees(LINE)) next();
    return raises ? () => fail("raised") : nothing;
  }
  if (sees("return", "break", "continue")) {
    const by = next();
    const value = sees(LINE) ? constant(null) : several(expression);
    return (scope) => ({ by, value: value.get(scope) });
  }
  const left = several(expression);
  if (sees(LINE)) return (scope) => void left.get(scope);
  const op = next();
  if (!op.endsWith("=")) fail(`unexpected ${op}`);
  const right = several(expression);
  const value = op === "=" ? right : operation(op.slice(0, -1), left, right);
  return (scope) => {
    assign(left, scope, value.get(scope));
    return undefined;
  };
}

function statement(): Statement {
  if (takes("if")) return conditional();
  if (takes("for")) return loop(several(postfix));
  if (takes("while")) return loop(undefined);
  if (takes("def")) {
    const name = next();
    expect("(");
    const wanted = parameters(")");
    annotation(":");
    const body = block();
    return (scope) => void scope.names.set(name, closure(wanted, (own) => body(own)?.value ?? null, scope));
  }
  if (takes("try")) {
    const body = block();
    expect("except");
    annotation(":");
    const handler = block();
    return (scope) => {
      try {
        return body(scope);
      } catch {
        spend();
        return handler(scope);
      }
    };
  }
  const result = simple();
  expect(LINE);
  return result;
}

/** Reads the source's top-level functions, and calls the one of this name, or else the last. Gives what it returned, or else what it printed. */
export function callPython(source: string, name: string, args: Value[]): Value {
  const definitions = source.split(/^(?=[^\s#)])/m).filter((part) => part.startsWith("def "));
  const printed: string[] = [];
  const print: Callable = (values) => (printed.push(values.map(show).join(" ")), null);
  const scope = inner({ names: new Map<string, Value>([...BUILT_INS, ["print", print]]) });
  fuel = 20_000;
  depth = 0;
  for (const definition of definitions) {
    tokens = tokenize(definition);
    at = 0;
    statement()(scope);
  }
  const main = scope.names.get(name) ?? [...scope.names.values()].at(-1);
  return main(args, NO_KEYWORDS) ?? printed;
}
