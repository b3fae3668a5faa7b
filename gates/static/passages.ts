import { ts } from "ts-morph";

/** Text that code holds: a string, a number, a pattern or a comment. */
export interface Passage {
  /** `path:line` */
  place: string;
  text: string;
}

/** Stands for a part of a string that is known only when the code runs. */
const UNKNOWN = "_";
const MAX_CHARACTERS = 50_000;

/** Every passage of a file, with the strings that its constants add up to. */
export function passagesOf(file: ts.SourceFile): Passage[] {
  const nodes = nodesOf(file);
  const textOf = constantFolder(nodes);
  const values = nodes.flatMap((node) => {
    // The value of a name is told where it is declared.
    if (ts.isIdentifier(node)) return [];
    const text = ts.isRegularExpressionLiteral(node) ? patternText(node.text) : textOf(node);
    return text === UNKNOWN ? [] : { start: node.getStart(file), text };
  });
  const ranges = nodes
    .flatMap(({ pos, end }) => [pos, end])
    .flatMap((at) => [
      ...(ts.getLeadingCommentRanges(file.text, at) ?? []),
      ...(ts.getTrailingCommentRanges(file.text, at) ?? []),
    ]);
  const comments = [...new Map(ranges.map(({ pos, end }) => [pos, file.text.slice(pos + 2, end)]))];
  return [...values, ...comments.map(([start, text]) => ({ start, text }))].map(({ start, text }) => ({
    place: lineOf(file, start),
    text,
  }));
}

export function nodesOf(root: ts.Node): ts.Node[] {
  const nodes = [root];
  for (const node of nodes) ts.forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

export function lineOf(file: ts.SourceFile, position: number): string {
  return `${file.fileName.replace(/^\//, "")}:${file.getLineAndCharacterOfPosition(position).line + 1}`;
}

function patternText(literal: string): string {
  return literal.slice(1, literal.lastIndexOf("/")).replace(/\\(\W)|\\\w/g, (_, character) => character ?? " ");
}

/** Gives the text of an expression made of literals, named constants, `+`, templates, `join` and `concat`. */
function constantFolder(nodes: readonly ts.Node[]): (node: ts.Node) => string {
  const constants = new Map(
    nodes
      .filter(ts.isVariableDeclaration)
      .map(({ name, initializer }) => [ts.isIdentifier(name) && name.text, initializer]),
  );
  const known = new Map<ts.Node, string>();

  function textOf(node: ts.Node): string {
    if (!known.has(node)) {
      known.set(node, UNKNOWN); // Ends a cycle of names.
      known.set(node, fold(node).slice(0, MAX_CHARACTERS));
    }
    return known.get(node) ?? UNKNOWN;
  }

  function fold(node: ts.Node): string {
    if (ts.isStringLiteralLike(node) || ts.isNumericLiteral(node)) return node.text;
    if (ts.isParenthesizedExpression(node) || ts.isAsExpression(node)) return textOf(node.expression);
    if (ts.isIdentifier(node)) return textOf(constants.get(node.text) ?? node);
    if (ts.isTemplateExpression(node)) {
      return node.head.text + node.templateSpans.map((span) => textOf(span.expression) + span.literal.text).join("");
    }
    if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) {
      return textOf(node.left) + textOf(node.right);
    }
    if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return UNKNOWN;
    return foldCall(node.expression.expression, node.expression.name.text, node.arguments.map(textOf));
  }

  function foldCall(receiver: ts.Node, method: string, args: string[]): string {
    if (method === "concat") return textOf(receiver) + args.join("");
    if (method === "fromCharCode") return String.fromCharCode(...args.map(Number));
    const list = (ts.isIdentifier(receiver) && constants.get(receiver.text)) || receiver;
    return method === "join" && ts.isArrayLiteralExpression(list) ? list.elements.map(textOf).join(args[0]) : UNKNOWN;
  }

  return textOf;
}
