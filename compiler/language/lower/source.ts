/** The syntax tree of a function value, and the place in the author's file of each of its nodes. */
import { ts } from 'ts-morph';
import type { Span } from '#base';
import type { Expr } from '#cel';
import { placeOfFunction, type CapturedFunction, type Captures, type Place } from '#language/load';
import { noted, notesOf, partOfOrigin, type OriginNote } from '../ir/node.js';
import { isScriptOfRuleLibrary } from './rule-library.js';

const filesOfRuleLibrary = new WeakSet<ts.SourceFile>();
const places = new WeakMap<ts.SourceFile, Place>();
/** The closures of one piece of code share its tree, which is how recursion is seen. The trees last as long as the load. */
const treesByLoad = new WeakMap<Captures, Map<string, ts.FunctionLikeDeclaration>>();

/** The text of a method is no expression until it is put into an object. */
const WRAPPINGS = [
  ['(', '\n)'],
  ['({', '\n})'],
] as const;

/** Gives nothing for a native function or a class. */
export function parseFunction(
  { text, inspection: { location } }: CapturedFunction,
  captures: Captures,
): ts.FunctionLikeDeclaration | undefined {
  const parsed = treesByLoad.get(captures) ?? new Map<string, ts.FunctionLikeDeclaration>();
  treesByLoad.set(captures, parsed);
  const key = `${location?.scriptId}:${location?.lineNumber}:${location?.columnNumber}`;
  if (!location || parsed.has(key)) return parsed.get(key);
  const place = placeOfFunction(text, location);
  for (const [before, after] of WRAPPINGS) {
    const file = ts.createSourceFile('function.js', before + text + after, ts.ScriptTarget.Latest, true);
    const node = functionIn(file, before.length, before.length + text.length);
    if (!node) continue;
    if (place) places.set(file, { script: place.script, offset: place.offset - before.length });
    if (isScriptOfRuleLibrary(location.scriptId)) filesOfRuleLibrary.add(file);
    parsed.set(key, node);
    break;
  }
  return parsed.get(key);
}

function functionIn(node: ts.Node, start: number, end: number): ts.FunctionLikeDeclaration | undefined {
  if (ts.isFunctionLike(node) && 'body' in node && node.pos === start && node.end === end) return node;
  return ts.forEachChild(node, (child) => (child.pos <= start ? functionIn(child, start, end) : undefined));
}

/** The way to a node's place, unless it lies in a package. It is worked out only if it is asked for. */
export function originOf(node: ts.Node): (() => Span) | undefined {
  const place = places.get(node.getSourceFile());
  return place && (() => place.script.spanOf(place.offset + node.getStart(), place.offset + node.end));
}

const IN_RULE_LIBRARY: OriginNote = Object.assign(() => undefined, { library: 'code' as const });

/** Notes the innermost of the author's own expressions that gave `expr`, and whether `vapc/rules` made it. */
export function traced(expr: Expr, node: ts.Node): Expr {
  const given = notesOf(expr).origin;
  if (filesOfRuleLibrary.has(node.getSourceFile())) return given ? expr : noted(expr, { origin: IN_RULE_LIBRARY });
  const origin = given && (given.library !== 'code' || given.isPart) ? undefined : originOf(node);
  if (!origin) return expr;
  if (!given) return noted(expr, { origin });
  // The links of a chain may join the author's own chain, and should then still point at this call.
  const inCall = partOfOrigin(Object.assign(() => origin(), { library: 'code' as const }));
  const placed = (link: Expr): Expr =>
    notesOf(link).origin && notesOf(link).origin?.library !== 'code' ? link : noted(link, { origin: inCall });
  return noted(expr.kind === 'logical' ? { ...expr, operands: expr.operands.map(placed) } : expr, {
    origin: Object.assign(() => origin(), { library: 'call' as const }),
  });
}

/** A node's code on one line, as the author would recognise it. */
export function quote(node: ts.Node): string {
  const code = node
    .getText()
    .replace(/\(0, ([\w$.]+)\)/g, '$1')
    .replace(/\b(exports|[\w$]+_\d+)\./g, '')
    .replace(/\s+/g, ' ');
  return code.length > 60 ? `${code.slice(0, 59)}…` : code;
}
