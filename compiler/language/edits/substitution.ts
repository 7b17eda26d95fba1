/**
 * A loop's body is lowered once, for its variable. What it wrote for one element is then found by putting that element
 * in the variable's place.
 */
import { mapChildren, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, inPlaceOf, isLoopVariable, loopVariable } from '../ir/node.js';
import { term, type ArrayPart, type CelTerm, type JsValue, type ObjectLayer } from '../lower/value.js';
import type { EditablePart } from './part.js';
import type { Place, PlaceStep } from './place.js';
import { editRefusals } from './refusal.js';

export interface Substitution {
  readonly names: ReadonlyMap<string, Expr>;
  /** Each element of a loop makes its own maps and lists. So those whose root is after `madeAfter` gain this step. */
  readonly iteration?: { readonly madeAfter: number; readonly step: PlaceStep };
}

let placeholders = 0;

/** A name for a loop's variable that no expression binds. It never reaches the CEL. */
export function placeholder(): string {
  return `#element${placeholders++}`;
}

export function isPlaceholder(name: string): boolean {
  return name.startsWith('#element');
}

export function substitutedExpr(expr: Expr, names: Substitution['names']): Expr {
  const used = [...freeNames(expr)].filter((name) => names.has(name));
  if (used.length === 0) return expr;
  if (expr.kind === 'identifier') return inPlaceOf(expr, names.get(expr.name)!);
  if (expr.kind !== 'comprehension') return mapChildren(expr, (child) => substitutedExpr(child, names));

  // The loop's own variables are renumbered where they would hide one that a replacement reads.
  const read = used.flatMap((name) => [...freeNames(names.get(name)!)]);
  const numbers = [...read, ...freeNames(expr), ...expr.variables]
    .filter(isLoopVariable)
    .map((n) => Number(n.slice(1)));
  const unused = Math.max(...numbers.filter(Number.isInteger)) + 1;
  const variables = expr.variables.map((name, i) => (read.includes(name) ? loopVariable(unused + i) : name));
  const inner = new Map([...names, ...expr.variables.map((name, i) => [name, ir.identifier(variables[i]!)] as const)]);
  return {
    ...expr,
    variables: variables as [string],
    range: substitutedExpr(expr.range, names),
    filter: expr.filter && substitutedExpr(expr.filter, inner),
    body: substitutedExpr(expr.body, inner),
  };
}

export function substitutedTerm({ expr, type }: CelTerm, { names }: Substitution): CelTerm {
  return term(substitutedExpr(expr, names), type);
}

export function substitutedPlace({ root, steps }: Place, { names, iteration }: Substitution): Place {
  const own = steps.map(({ key, element }) => ({
    key: substitutedExpr(key, names),
    element: element && substitutedExpr(element, names),
  }));
  return { root, steps: iteration && root > iteration.madeAfter ? [iteration.step, ...own] : own };
}

/** The loops in `value` must be fixed ones, as `adopted` leaves them: their bodies run no code of the author's. */
export function substitutedValue(value: JsValue, by: Substitution): JsValue {
  const inner = (each: JsValue): JsValue => substitutedValue(each, by);
  switch (value.kind) {
    case 'known':
    case 'never':
    case 'unavailable':
      return value;
    case 'term':
      return substitutedTerm(value, by);
    case 'choice': {
      const test = substitutedExpr(value.test, by.names);
      return { ...value, test, then: inner(value.then), otherwise: inner(value.otherwise) };
    }
    case 'sequence':
      return { ...value, parts: substitutedParts(value.parts, by) };
    case 'record': {
      const layerOf = (layer: ObjectLayer): ObjectLayer =>
        'spread' in layer
          ? { ...layer, spread: inner(layer.spread) }
          : { fields: new Map([...layer.fields].map(([key, field]) => [key, inner(field)])) };
      return { ...value, layers: value.layers.map(layerOf) };
    }
    case 'part':
      return (value.part as EditablePart).substituted(by).value;
    default:
      return { kind: 'unavailable', refusal: editRefusals.notJson('a function, a `Set` or an iterator') };
  }
}

export function substitutedParts(parts: readonly ArrayPart[], by: Substitution): ArrayPart[] {
  return parts.map((part): ArrayPart => {
    if (part.kind === 'item') return { ...part, value: substitutedValue(part.value, by) };
    if (part.kind === 'either') {
      const [then, otherwise] = [substitutedParts(part.then, by), substitutedParts(part.otherwise, by)];
      return { ...part, test: substitutedExpr(part.test, by.names), then, otherwise };
    }
    return {
      ...part,
      range: substitutedTerm(part.range, by),
      // The element belongs to the caller, so `by` must not touch it. Placeholders stand in for it until `by` is done.
      body: (...given) => {
        const names = new Map(by.names);
        const [element, index] = given.map((each) => {
          const name = placeholder();
          if (each) names.set(name, each.expr);
          return each && term(ir.identifier(name), each.type);
        });
        return substitutedParts(part.body(element!, index), { ...by, names });
      },
    };
  });
}
