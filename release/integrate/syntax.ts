import { ts } from "ts-morph";

/** Fields that say what a mechanism is called and where it runs, not what it does. */
const LABELS = new Set(["id", "purpose", "order", "group"]);

/** A mechanism's syntax tree as a list, the same however it is laid out, commented, labelled or its variables named. */
export function shapeOf(source: string): string[] {
  const file = parse(source);
  const definition = definitionIn(file);
  const locals = declaredNames(file);
  const shape: string[] = [];
  const visit = (node: ts.Node): void => {
    const isLabel = node.parent === definition && LABELS.has((node as ts.PropertyAssignment).name?.getText());
    const isModuleName = node.parent === definition?.parent && ts.isStringLiteral(node);
    if (isLabel || isModuleName || ts.isImportDeclaration(node) || ts.isTypeNode(node)) return;
    shape.push(wordFor(node, locals));
    node.forEachChild(visit);
  };
  file.forEachChild(visit);
  return shape;
}

/** The source with one more field in its definition, before its `tools` or `hooks`. */
export function withField(source: string, field: string): string | undefined {
  const hooks = definitionIn(parse(source))?.properties.find(({ name }) =>
    /^(tools|hooks)$/.test(name?.getText() ?? ""),
  );
  return hooks && `${source.slice(0, hooks.getStart())}${field},\n  ${source.slice(hooks.getStart())}`;
}

function parse(source: string): ts.SourceFile {
  return ts.createSourceFile("mechanism.ts", source, ts.ScriptTarget.Latest, true);
}

function definitionIn(file: ts.SourceFile): ts.ObjectLiteralExpression | undefined {
  const call = file.statements.find(ts.isExportAssignment)?.expression;
  return call && ts.isCallExpression(call) ? call.arguments.find(ts.isObjectLiteralExpression) : undefined;
}

function declaredNames(file: ts.SourceFile): string[] {
  const names = new Set<string>();
  const visit = (node: ts.Node): void => {
    const declares = ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isFunctionDeclaration(node);
    if (declares && node.name && ts.isIdentifier(node.name)) names.add(node.name.text);
    node.forEachChild(visit);
  };
  visit(file);
  return [...names];
}

function wordFor(node: ts.Node, locals: readonly string[]): string {
  if (ts.isIdentifier(node)) {
    const { parent, text } = node;
    const isField =
      (ts.isPropertyAccessExpression(parent) || ts.isObjectLiteralElement(parent)) && parent.name === node;
    return !isField && locals.includes(text) ? `$${locals.indexOf(text)}` : text;
  }
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return `${node.kind} ${node.operator}`;
  return ts.isLiteralExpression(node) || ts.isTemplateLiteralToken(node) ? `${node.kind} ${node.text}` : `${node.kind}`;
}
