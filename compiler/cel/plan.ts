/**
 * What the server works out once, when it makes a program of a checked expression. This is more than optimisation:
 * what is folded costs nothing, and a constant that fails makes the whole policy invalid.
 */
import type { Expr, ListLiteral, Literal, MapLiteral } from './ast.js';
import type { CheckedExpression } from './check.js';
import type { ResolvedCall } from './checker/inference.js';
import { CompileError } from './compile-error.js';
import type { Declarations } from './declarations.js';
import type { CelFunctionName } from './function-table.js';
import type { Implementation } from './library.js';
import { addElement, MapBuilder } from './runtime/construct.js';
import { isNumeric, listContains, type Numeric } from './runtime/equality.js';
import { guardFor } from './runtime/guards.js';
import { requireHashable } from './runtime/maps.js';
import { keyFault } from './runtime/qualify.js';
import { CelError, double, int, isDouble, isList, noOverload, TypeValue, Uint } from './runtime/value.js';
import type { CelResult, CelValue } from './runtime/value.js';
import { childrenOf } from './tree.js';

export interface EvaluationPlan extends CheckedExpression {
  readonly constants: ReadonlyMap<Expr, CelValue>;
  /** Implementations made for the constant arguments of one call, such as a compiled regular expression. */
  readonly specialised: ReadonlyMap<Expr, Implementation>;
  /** The tests for `x in [constants]`, which cost nothing. */
  readonly memberships: ReadonlyMap<Expr, (item: CelValue) => CelResult>;
}

const CONVERSIONS = new Set<string>([
  'bool',
  'bytes',
  'double',
  'duration',
  'dyn',
  'int',
  'string',
  'timestamp',
  'type',
  'uint',
] satisfies CelFunctionName[]);

export function plan(checked: CheckedExpression, declarations: Declarations): EvaluationPlan {
  const planner = new Planner(checked, declarations);
  planner.visit(checked.expr);
  const { constants, specialised, memberships } = planner;
  return { ...checked, constants, specialised, memberships };
}

class Planner {
  readonly constants = new Map<Expr, CelValue>();
  readonly specialised = new Map<Expr, Implementation>();
  readonly memberships = new Map<Expr, (item: CelValue) => CelResult>();

  constructor(
    private readonly checked: CheckedExpression,
    private readonly declarations: Declarations,
  ) {}

  visit(node: Expr): void {
    const name = this.checked.referenceOf(node);
    const parts = name === undefined ? (this.checked.callOf(node)?.args ?? childrenOf(node)) : [];
    for (const part of parts) this.visit(part);
    const values = parts.map((part) => this.constants.get(part));
    const outcome = name === undefined ? this.fold(node, values) : this.typeNamed(node, name);
    if (outcome instanceof CelError) {
      const { message } = outcome;
      const issue = { message, node, start: node.start, end: node.end };
      throw new CompileError(`program instantiation failed: ${message}`, [issue]);
    }
    if (outcome !== undefined) this.constants.set(node, outcome);
  }

  /** If a name holds a type, the server looks it up as a type's name. So `[int].all(t, t == int)` is refused. */
  private typeNamed(node: Expr, name: string): CelResult | undefined {
    if (this.checked.typeOf(node).kind !== 'type') return undefined;
    return this.declarations.types.has(name)
      ? new TypeValue(name)
      : new CelError(`reference to undefined type: ${name}`);
  }

  private fold(node: Expr, values: readonly (CelValue | undefined)[]): CelResult | undefined {
    if (node.kind === 'literal') return literalValue(node);
    if (node.kind === 'list' || node.kind === 'map') {
      return values.includes(undefined) ? undefined : aggregate(node, values as CelValue[]);
    }
    const call = this.checked.callOf(node);
    const [first, second] = values;
    if (call === undefined) return undefined;
    if (node.kind === 'index') return second === undefined ? undefined : keyFault(second, true);
    if (CONVERSIONS.has(call.name)) return first === undefined ? undefined : convert(call, first);
    if (call.overloads.length === 1 && call.overloads[0]!.id === 'in_list' && isList(second)) {
      if (second.length === 0) return false;
      if (second.every(isPrimitive)) this.memberships.set(node, membershipIn(second));
    }
    const implementation = call.declaration.specialise?.(values);
    if (implementation instanceof CelError) return implementation;
    if (implementation) this.specialised.set(node, implementation);
    return undefined;
  }
}

export function literalValue(literal: Literal): CelValue {
  if (literal.type === 'int') return int(literal.value);
  if (literal.type === 'uint') return new Uint(literal.value);
  return literal.type === 'double' ? double(literal.value) : literal.value;
}

function aggregate(node: ListLiteral | MapLiteral, values: readonly CelValue[]): CelResult {
  let fault: CelError | undefined;
  if (node.kind === 'list') {
    const list: CelValue[] = [];
    for (const [i, { optional }] of node.elements.entries()) fault ??= addElement(list, values[i]!, optional);
    return fault ?? list;
  }
  const hasBytesKey = values.some((value, i) => i % 2 === 0 && value instanceof Uint8Array);
  if (hasBytesKey) return new CelError('hash of unhashable type types.Bytes');
  const map = new MapBuilder();
  for (const [i, { optional }] of node.entries.entries())
    fault ??= map.set(values[2 * i]!, values[2 * i + 1]!, optional);
  return fault ?? map.build();
}

function convert({ name, declaration, overloads }: ResolvedCall, value: CelValue): CelResult {
  const run = overloads.find(({ parameters }) => guardFor(parameters[0]!)(value))?.run ?? declaration.run;
  return run ? run(value as never) : noOverload(name, [value]);
}

function isPrimitive(value: CelValue): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || isNumeric(value);
}

function membershipIn(list: readonly CelValue[]): (item: CelValue) => CelResult {
  const set = new Set(list);
  const exact = (number: Numeric): number | bigint => (typeof number === 'object' ? number.value : number);
  return (item) => {
    requireHashable(item);
    if (!isNumeric(item)) return set.has(item);
    // The server looks the item up in a set, so unlike with `==` a whole number is not rounded to a double first.
    if (isDouble(item)) return listContains(list, item);
    return list.some((element) => isNumeric(element) && exact(element) <= exact(item) && exact(element) >= exact(item));
  };
}
