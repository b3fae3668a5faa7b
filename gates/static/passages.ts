import { ts } from "ts-morph";
import { sum, unique } from "../../kernel/support/collections.ts";

/** Text that code holds: a string, a number, a pattern or a comment. A text file is one passage. */
export interface Passage {
  /** `path:line`, or a text file's path. */
  place: string;
  text: string;
}

/** Stands for a part of a string that is known only when the code runs. */
const UNKNOWN = "_";
/** Of all the passages of an edit. A few lines of constants can add up to gigabytes. */
const MAX_CHARACTERS = 200_000;

export class TooMuchTextError extends Error {
  override message = `Its texts, strings and comments add up to over ${MAX_CHARACTERS} characters.`;
}

/** Every passage of the files, with the strings that their constants add up to. Throws `TooMuchTextError`. */
export function passagesOf(files: readonly ts.SourceFile[], texts: readonly Passage[]): Passage[] {
  const passages = [...texts];
  let characters = sum(texts.map(({ text }) => text.length));
  if (characters > MAX_CHARACTERS) throw new TooMuchTextError();
  for (const file of files) {
    for (const [start, text] of textsIn(file)) {
      characters += text.length;
      if (characters > MAX_CHARACTERS) throw new TooMuchTextError();
      passages.push({ place: lineOf(file, start), text });
    }
  }
  return passages;
}

export function nodesOf(root: ts.Node): ts.Node[] {
  const nodes = [root];
  for (const node of nodes) ts.forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

export function lineOf(file: ts.SourceFile, position: number): string {
  return `${file.fileName.replace(/^\//, "")}:${file.getLineAndCharacterOfPosition(position).line + 1}`;
}

function* textsIn(file: ts.SourceFile): Generator<[start: number, text: string]> {
  const nodes = nodesOf(file);
  const textOf = constantFolder(nodes);
  // The value of a name is told where it is declared.
  for (const node of nodes.filter((one) => !ts.isIdentifier(one) && !isStartOfSum(one))) {
    const text = ts.isRegularExpressionLiteral(node) ? patternText(node.text) : textOf(node);
    if (text !== UNKNOWN) yield [node.getStart(file), text];
  }
  const comments = unique(nodes.flatMap(({ pos, end }) => [pos, end])).flatMap((at) => [
    ...(ts.getLeadingCommentRanges(file.text, at) ?? []),
    ...(ts.getTrailingCommentRanges(file.text, at) ?? []),
  ]);
  yield* new Map(comments.map(({ pos, end }) => [pos, file.text.slice(pos + 2, end)]));
}

/** `a + b` of `a + b + "c"`. Telling each of these would square the text of a long sum. */
function isStartOfSum(node: ts.Node): boolean {
  return isSum(node) && isSum(node.parent) && ts.isStringLiteralLike(node.parent.right);
}

function isSum(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken;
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
      const text = fold(node);
      if (text.length > MAX_CHARACTERS) throw new TooMuchTextError();
      known.set(node, text);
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
    if (isSum(node)) return textOf(node.left) + textOf(node.right);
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
