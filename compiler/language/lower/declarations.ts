/**
 * Where a name is visible. JavaScript hoists declarations: a `const` hides an outer name from the start of its block, and
 * a `var` belongs to its whole function. Reading a `const` or `let` before its declaration is refused, so it never
 * finds an outer variable by mistake.
 */
import { ts } from 'ts-morph';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { originOf } from './source.js';
import { UNDEFINED } from './value.js';
import { newCell } from './locals.js';

export function namesIn(pattern: ts.BindingName): string[] {
  if (ts.isIdentifier(pattern)) return [pattern.text];
  return pattern.elements.flatMap((element) => (ts.isBindingElement(element) ? namesIn(element.name) : []));
}

export function isVar(declaration: ts.VariableDeclaration): boolean {
  return ts.isVariableDeclarationList(declaration.parent) && !(declaration.parent.flags & ts.NodeFlags.BlockScoped);
}

/** The author's own modules are. A package's code may not be. */
export function isSurelyStrict(node: ts.Node): boolean {
  return originOf(node) !== undefined || ts.isClassLike(node.parent);
}

/** Makes the names of a pattern unreadable until they get their values. */
export function declareNames(scope: LexicalScope, pattern: ts.BindingName): void {
  for (const name of namesIn(pattern)) scope.forbid(name, refusals.undeclared(name));
}

/** Declares what the statements of one block declare for that block. */
export function declareBlock(scope: LexicalScope, statements: readonly ts.Statement[]): void {
  for (const node of statements) {
    if (ts.isFunctionDeclaration(node)) scope.define(node.name!.text, { kind: 'closure', node, scope });
    if (ts.isClassDeclaration(node) && node.name) declareNames(scope, node.name);
    if (!ts.isVariableStatement(node)) continue;
    for (const each of node.declarationList.declarations) if (!isVar(each)) declareNames(scope, each.name);
  }
}

/** Declares the names that belong to the whole of `fn`, in whichever of its blocks they are written. */
export function declareHoisted(cx: Lowering, scope: LexicalScope, fn: ts.FunctionLikeDeclaration): void {
  if (!fn.body || !ts.isBlock(fn.body)) return;
  const parameters = fn.parameters.flatMap(({ name }) => namesIn(name));
  const [variables, functions] = [new Set<string>(), new Set<string>()];
  const visit = (node: ts.Node): void => {
    if (ts.isVariableDeclaration(node) && isVar(node)) for (const name of namesIn(node.name)) variables.add(name);
    // Outside strict mode, a function that is declared in a block is also a `var`.
    if (ts.isFunctionDeclaration(node) && node.parent !== fn.body && !isSurelyStrict(fn))
      functions.add(node.name!.text);
    if (!ts.isFunctionLike(node) && !ts.isExpression(node)) ts.forEachChild(node, visit);
  };
  ts.forEachChild(fn.body, visit);
  for (const name of variables)
    if (!parameters.includes(name)) scope.define(name, newCell(cx, name, { value: UNDEFINED }));
  for (const name of functions) scope.forbid(name, refusals.hoisted(name));
}

/** Whether `matches` holds for any node below `root`. */
export function containsNode(root: ts.Node, matches: (node: ts.Node) => boolean): boolean {
  return ts.forEachChild(root, (child) => matches(child) || containsNode(child, matches)) ?? false;
}
