/** The syntax tree of a function value, and the place in the author's file of each of its nodes. */
import { ts } from 'ts-morph';
import type { Span } from '#base';
import { placeOfFunction, type CapturedFunction, type Captures, type Place } from '#language/load';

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

/** A node's code on one line, as the author would recognise it. */
export function quote(node: ts.Node): string {
  const code = node
    .getText()
    .replace(/\(0, ([\w$.]+)\)/g, '$1')
    .replace(/\b(exports|[\w$]+_\d+)\./g, '')
    .replace(/\s+/g, ' ');
  return code.length > 60 ? `${code.slice(0, 59)}…` : code;
}
