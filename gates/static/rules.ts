import { posix } from "node:path";
import { ts } from "ts-morph";
import { moduleOf } from "../../kernel/harness/harness.ts";
import { lineOf, nodesOf } from "./passages.ts";

/** Ways to run text as code, or to reach what every mechanism shares. */
const GLOBALS = new Set(["eval", "Function", "globalThis", "require", "Reflect", "WebAssembly"]);
const PROPERTIES = new Set(["constructor", "prototype", "__proto__", "getPrototypeOf", "setPrototypeOf"]);
const BUILT_INS = new Set(["Array", "Date", "JSON", "Map", "Math", "Number", "Object", "Promise", "RegExp", "String"]);
const DIRECTIVE = /@ts-(ignore|nocheck|expect-error)|\/\/\/\s*<reference/gi;

/** What a file does that a mechanism may not, even where the types allow it. */
export function brokenRules(file: ts.SourceFile): string[] {
  const directives = [...file.text.matchAll(DIRECTIVE)].map(
    (match) => `${lineOf(file, match.index)}: ${match[0]} is not allowed: it bypasses the type check.`,
  );
  const uses = nodesOf(file).flatMap((node) => {
    const problem = importProblem(node, file.fileName.slice(1)) ?? escapeProblem(node);
    return problem ? `${lineOf(file, node.getStart(file))}: ${problem}` : [];
  });
  return [...directives, ...uses];
}

function importProblem(node: ts.Node, path: string): string | undefined {
  const isDynamic = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
  if (isDynamic || ts.isImportTypeNode(node) || ts.isImportEqualsDeclaration(node) || ts.isMetaProperty(node)) {
    return "only plain import statements are allowed.";
  }
  const specifier = ts.isImportDeclaration(node) || ts.isExportDeclaration(node) ? node.moduleSpecifier : undefined;
  if (!specifier || !ts.isStringLiteral(specifier)) return undefined;
  const target = specifier.text.startsWith(".") ? posix.join(posix.dirname(path), specifier.text) : "";
  const shared = `${moduleOf(path)}/shared/`;
  if (target === "contract.ts" || (target.startsWith(shared) && target.endsWith(".ts"))) return undefined;
  return `imports ${JSON.stringify(specifier.text)}. Only contract.ts and ${shared}*.ts may be imported, by relative path with the .ts ending.`;
}

function escapeProblem(node: ts.Node): string | undefined {
  if (node.kind === ts.SyntaxKind.DeclareKeyword) return "declare is not allowed: it bypasses the type check.";
  if (isAssignmentToBuiltIn(node)) return "built-in objects may not be changed.";
  if (!ts.isIdentifier(node) && !ts.isStringLiteralLike(node)) return undefined;
  const { parent, text } = node;
  const isRead = ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent);
  const isProperty = (isRead && parent.expression !== node) || ts.isBindingElement(parent);
  const isKey = (ts.isPropertyAssignment(parent) || ts.isPropertySignature(parent)) && parent.name === node;
  const isGlobal = ts.isIdentifier(node) && !(isRead && isProperty) && !isKey && !ts.isTypeReferenceNode(parent);
  if ((isProperty && PROPERTIES.has(text)) || (isGlobal && GLOBALS.has(text))) {
    return `${text} is not allowed: a mechanism may not run text as code or reach outside itself.`;
  }
  return undefined;
}

function isAssignmentToBuiltIn(node: ts.Node): boolean {
  if (!ts.isBinaryExpression(node) || node.operatorToken.kind !== ts.SyntaxKind.EqualsToken) return false;
  return BUILT_INS.has(/\w+/.exec(node.left.getText())?.[0] ?? "");
}
