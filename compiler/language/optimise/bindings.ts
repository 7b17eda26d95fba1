/**
 * Writes a repeated value once where it cannot be one of the policy's `variables`: inside a loop, or in a match
 * condition. The server's CEL has no `let`, so a loop over one element stands in: `[c.image.split('/')].all(parts, …)`.
 */
import { childrenOf, functionSet, isQuantifier, mapChildren, nodesOf, type Expr, type Logical } from '#cel';
import * as ir from '../ir/build.js';
import { Facts } from '../ir/facts.js';
import {
  freeNames,
  isOutsideLoops,
  keyOf,
  loopVariable,
  noted,
  notesOf,
  perNode,
  sizeOf,
  substitute,
  type NodeKey,
} from '../ir/node.js';
import { isOptional, presenceOf } from '../ir/optional.js';
import { isSealed } from '../ir/template.js';
import { costlyPartsIn, givesWrapper, printedLengthOf } from './measures.js';
import { nameFor } from './variable-names.js';

/** In characters: the shortest value that is bound, what a name and a binding take, and what a binding has to save. */
const SHORTEST = 18;
const NAME = 8;
const BINDING = 2 * NAME + 12;
const WORTH_BINDING = { named: 0, unnamed: 24, path: 90 };

/** Far above the numbers of real loops, so that a binding can stand anywhere. */
const FIRST_VARIABLE = 100_000;

/** On text, and with constants for arguments, these always give a result. */
const NEVER_FAIL = functionSet(
  ...(['split', 'find', 'findAll', 'matches', 'startsWith', 'endsWith', 'contains', 'replace'] as const),
  ...(['lowerAscii', 'upperAscii', 'size', 'orValue', 'hasValue'] as const),
);

interface Repeated {
  readonly value: Expr;
  readonly uses: number;
}

/** What is known where an expression stands. */
interface Surroundings {
  readonly facts: Facts;
  /** The tests that ran before it. */
  readonly earlier: readonly Expr[];
}

/** @param hasVariables Whether the values outside loops have had their chance to become `variables`. */
export function withBindings(root: Expr, { hasVariables }: { hasVariables: boolean }): Expr {
  let bound = 0;
  const isCandidate = (expr: Expr): boolean =>
    printedLengthOf(expr) >= SHORTEST &&
    freeNames(expr).size > 0 &&
    !(hasVariables && isOutsideLoops(expr)) &&
    !isOptional(expr) &&
    !givesWrapper(expr);

  /** The values in `expr` that mean the same outside it. */
  const valuesIn: (expr: Expr) => ReadonlyMap<NodeKey, Repeated> = perNode((expr) => {
    const values = new Map<NodeKey, Repeated>();
    childrenOf(expr).forEach((child, i) => {
      const hidden: readonly string[] = expr.kind === 'comprehension' && i > 0 ? expr.variables : [];
      for (const [key, { value, uses }] of valuesIn(child)) {
        if (hidden.some((name) => freeNames(value).has(name))) continue;
        const other = values.get(key);
        const named = other && notesOf(other.value).formerLabel ? other.value : value;
        values.set(key, { value: named, uses: uses + (other?.uses ?? 0) });
      }
    });
    return isCandidate(expr) ? values.set(keyOf(expr), { value: expr, uses: 1 }) : values;
  });
  const usesIn = (expr: Expr, value: Expr): number => valuesIn(expr).get(keyOf(value))?.uses ?? 0;

  function isWorthIt({ value, uses }: Repeated): boolean {
    if (uses < 2) return false;
    const isNamed = notesOf(value).formerLabel !== undefined;
    const isDefaulted = value.kind === 'call' && value.name === 'orValue' && costlyPartsIn(value) === 0;
    if (isNamed && !isPath(value) && (!isDefaulted || uses > 2)) return true;
    const saved = (printedLengthOf(value) - NAME) * (uses - 1) - BINDING;
    // A binding costs about as much as reading a dozen fields.
    return saved >= WORTH_BINDING[isPath(value) ? 'path' : isNamed ? 'named' : 'unnamed'];
  }

  function bind(value: Expr, scope: Expr): Expr {
    const variable = loopVariable(FIRST_VARIABLE + bound++);
    const replaced = (node: Expr): Expr | undefined => {
      if (keyOf(node) === keyOf(value)) return noted(ir.identifier(variable), { origin: notesOf(node).origin });
      if (usesIn(node, value) === 0) return node;
      // An inner loop can have a variable of the same number, and then the same text is another value.
      const hides = node.kind === 'comprehension' && node.variables.some((name) => freeNames(value).has(name));
      return hides ? { ...node, range: substitute(node.range, replaced) } : undefined;
    };
    const body = substitute(scope, replaced);
    const hints = [nameFor(noted(value, { label: notesOf(value).formerLabel }), new Set())];
    const loop = { range: ir.list([value]), variables: [variable] as const, hints };
    const whole = isTest(scope)
      ? ir.comprehension(loop, 'all', body)
      : ir.member(ir.comprehension(loop, 'map', body), ir.int(0));
    return noted(whole, { origin: notesOf(scope).origin });
  }

  /** The chain with a binding around the links that use `value`. Guards before the first of them stay outside. */
  function boundInChain(chain: Logical, value: Expr, around: Surroundings): Expr | undefined {
    const { operator, operands } = chain;
    const end = operands.findLastIndex((operand) => usesIn(operand, value) > 0) + 1;
    let here = around;
    for (const [start, operand] of operands.slice(0, end - 1).entries()) {
      if (usesIn(operand, value) > 0) {
        const scope: Expr = { kind: 'logical', operator, operands: operands.slice(start, end) };
        if (isWorthIt({ value, uses: usesIn(scope, value) }) && canBeComputedFirst(value, scope, here)) {
          if (start === 0 && end === operands.length) return bind(value, chain);
          return { ...chain, operands: operands.toSpliced(start, end - start, bind(value, scope)) };
        }
      }
      here = after(here, operand, operator === '&&');
    }
    return undefined;
  }

  function visit(expr: Expr, around: Surroundings): Expr {
    if (sizeOf(expr) < 5) return expr;
    const repeated = [...valuesIn(expr).values()]
      .filter((each) => isWorthIt(each) && childrenOf(expr).every((child) => usesIn(child, each.value) < each.uses))
      // `parts` goes before `size(parts)` if it has other uses too. Otherwise the larger value holds all its uses.
      .sort((a, b) => b.uses - a.uses || sizeOf(b.value) - sizeOf(a.value));
    for (const { value } of isOptional(expr) || givesWrapper(expr) ? [] : repeated) {
      const rewritten =
        expr.kind === 'logical'
          ? boundInChain(expr, value, around)
          : canBeComputedFirst(value, expr, around) && bind(value, expr);
      if (rewritten) return visit(rewritten, around);
    }
    if (expr.kind === 'logical') {
      let here = around;
      return mapChildren(expr, (operand) => {
        const result = visit(operand, here);
        here = after(here, operand, expr.operator === '&&');
        return result;
      });
    }
    if (expr.kind === 'conditional') {
      const [then, otherwise] = [true, false].map((holds) =>
        visit(holds ? expr.then : expr.otherwise, after(around, expr.condition, holds)),
      ) as [Expr, Expr];
      return { ...expr, condition: visit(expr.condition, around), then, otherwise };
    }
    const hides =
      expr.kind === 'comprehension' &&
      around.earlier.some((test) => expr.variables.some((name) => freeNames(test).has(name)));
    return mapChildren(expr, (child) => visit(child, hides ? NOTHING_KNOWN : around));
  }

  return visit(root, NOTHING_KNOWN);
}

const NOTHING_KNOWN: Surroundings = { facts: new Facts(), earlier: [] };
/** Looking further back would make long chains slow, and finds little. */
const MOST_EARLIER_TESTS = 16;

function after({ facts, earlier }: Surroundings, test: Expr, holds: boolean): Surroundings {
  if (isOutsideLoops(test)) return { facts, earlier };
  return earlier.length < MOST_EARLIER_TESTS
    ? { facts: facts.assume(test, holds), earlier: [...earlier, test] }
    : { facts, earlier };
}

/**
 * A binding computes its value before anything else in `scope`. That changes nothing if the scope is sure to compute it
 * anyway, or if computing it cannot fail.
 */
function canBeComputedFirst(value: Expr, scope: Expr, { facts, earlier }: Surroundings): boolean {
  const isComputed = (expr: Expr): boolean => [scope, ...earlier].some((each) => isSureToCompute(each, expr));
  // After such a test, what looks like text may be text in only one of the branches.
  const testsTypes = (): boolean =>
    nodesOf(scope).some(
      (node) =>
        ir.argumentOf(node, 'type') !== undefined ||
        (node.kind === 'select' && node.field === 'kind') ||
        (node.kind === 'literal' && node.type === 'null'),
    );
  const cannotFail = (expr: Expr): boolean => {
    if (expr.kind === 'literal' || expr.kind === 'identifier' || isComputed(expr)) return true;
    if (expr.kind === 'select' || expr.kind === 'index') {
      const isThere = isOptional(expr) ? expr.optional : facts.decide(presenceOf(expr)!) === true;
      return isThere && childrenOf(expr).every(cannotFail);
    }
    const isSafeCall = expr.kind === 'call' && NEVER_FAIL.has(expr.name) && !isSealed(expr);
    const isSafe =
      (isSafeCall && (!expr.target || expr.args.every((arg) => freeNames(arg).size === 0))) ||
      ['conditional', 'logical', 'list', 'has'].includes(expr.kind) ||
      (expr.kind === 'unary' && expr.operator === '!') ||
      (expr.kind === 'binary' && (expr.operator === '==' || expr.operator === '!='));
    return isSafe && childrenOf(expr).every(cannotFail);
  };
  return isComputed(value) || (cannotFail(value) && !testsTypes());
}

/** Whether going through `scope` from left to right, as the JavaScript does, always reaches `value`. */
function isSureToCompute(scope: Expr, value: Expr): boolean {
  if (sizeOf(scope) <= sizeOf(value)) return keyOf(scope) === keyOf(value);
  const computes = (part: Expr): boolean => isSureToCompute(part, value);
  if (scope.kind === 'logical') return computes(scope.operands[0]!);
  if (scope.kind === 'conditional')
    return computes(scope.condition) || (computes(scope.then) && computes(scope.otherwise));
  if (scope.kind === 'comprehension') {
    const isBinding = scope.range.kind === 'list' && scope.range.elements.length === 1 && !scope.filter;
    const isSame = scope.variables.every((name) => !freeNames(value).has(name));
    return computes(scope.range) || (isBinding && isSame && computes(scope.body));
  }
  if (scope.kind === 'call' && scope.name === 'orValue') return computes(scope.target!);
  if (scope.kind === 'index' && isOptional(scope)) return computes(scope.operand);
  return !isSealed(scope) && childrenOf(scope).some(computes);
}

function isPath(expr: Expr): boolean {
  return expr.kind === 'identifier' || (expr.kind === 'select' && isPath(expr.operand));
}

function isTest(expr: Expr): boolean {
  if (expr.kind === 'conditional') return isTest(expr.then) && isTest(expr.otherwise);
  if (expr.kind === 'binary') return !'+-*/%'.includes(expr.operator);
  if (expr.kind === 'unary') return expr.operator === '!';
  return expr.kind === 'logical' || expr.kind === 'has' || isQuantifier(expr);
}
