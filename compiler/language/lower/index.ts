/** Lowers one function to IR. */
import type { Expr } from '../../cel/ast.js';
import { noted, sizeOf } from '../ir/node.js';
import { invoke } from './calls.js';
import { traced } from './expressions.js';
import { orElse, truthy } from './kinds.js';
import { Lowering, type LoweringOptions, type Throw } from './lowering.js';
import { refusals } from './refusal.js';
import { parseFunction } from './source.js';
import { requireTerm } from './terms.js';
import { textOf } from './text.js';
import { known, type Value } from './value.js';
import type { AnyFunction } from '../load/inspect.js';

/** The server refuses an expression of more than 100,000 characters, and sharing may still shrink this. */
const LARGEST_TREE = 1_000_000;

/** What a function's result is read as. With `textOrEmpty`, `null` and `undefined` are the empty text. */
export type ResultKind = 'boolean' | 'text' | 'textOrEmpty';

export interface Lowered {
  readonly expr: Expr;
  readonly throws: readonly Throw[];
}

export function lowerFunction(fn: AnyFunction, kind: ResultKind, context: Value, options: LoweringOptions): Lowered {
  const cx = new Lowering(options, invoke);
  const node = parseFunction(options.captures.current(fn));
  const lower = (): Expr => {
    const expr = resultOf(cx, cx.call(known(fn), [context]), kind);
    return sizeOf(expr) > LARGEST_TREE ? cx.refuse(refusals.tooLarge()) : noted(expr, { label: undefined });
  };
  return { expr: node ? traced(cx.at(node, lower), node) : lower(), throws: cx.throws };
}

function resultOf(cx: Lowering, result: Value, kind: ResultKind): Expr {
  if (result.kind === 'never')
    cx.refuse(refusals.alwaysThrows('it throws, or reads a field of what is always `null` or `undefined`'));
  if (kind === 'boolean') return truthy(cx, result);
  // The server leaves out an annotation that is empty, and its checker will not have a string beside `null`.
  const text = kind === 'textOrEmpty' ? orElse(cx, result, () => known('')) : result;
  return requireTerm(cx, textOf(cx, text)).expr;
}
