/** Joins the guards of one path: `has(a.b) && has(a.b.c) && a.b.c == 'x'` becomes `a.?b.?c.orValue('') == 'x'`. */
import { childrenOf, nodesOf, SUBSTRING_TESTS, type Conditional, type Expr, type Logical } from '#cel';
import * as ir from '../ir/build.js';
import {
  inPlaceOf,
  isOutsideLoops,
  keyOf,
  type NodeKey,
  noted,
  notesOf,
  rewrite,
  same,
  substitute,
} from '../ir/node.js';
import { optionalFor, presenceOf } from '../ir/optional.js';

/** No path is longer than this, so no run of guards is. */
const LONGEST_RUN = 24;

interface Setting {
  /** The paths whose optional may become a variable. */
  readonly named: ReadonlySet<NodeKey>;
  /** The `orValue` calls that are there anyway. More of the same can share a name with them. */
  readonly defaulted: ReadonlySet<NodeKey>;
  readonly chainFor: typeof optionalFor;
  readonly keepsErrors: boolean;
}

/** @param keepsErrors Set if the function can throw. An unguarded read has to stay an error, and `.?` would hide it. */
export function withOptionalChains(root: Expr, keepsErrors: boolean): Expr {
  const named = new Set(nodesOf(root).flatMap((node) => (isShareable(node) ? [keyOf(node)] : [])));
  const chainFor: Setting['chainFor'] = (path, guards) =>
    keepsErrors && !guardsEveryStep(path, guards) ? undefined : optionalFor(path, guards);
  // A conditional goes first, since it can only be rewritten while its condition is still a run of guards.
  const defaults = rewrite(root, (expr) => (expr.kind === 'conditional' ? withDefault(expr, chainFor) : expr));
  const defaulted = new Set(
    nodesOf(defaults).flatMap((node) => (node.kind === 'call' && node.name === 'orValue' ? [keyOf(node)] : [])),
  );
  const paths = keepsErrors ? defaults : rewrite(defaults, withGuardsInEachPath);
  return rewrite(paths, (expr) =>
    expr.kind === 'logical' ? withShorterRuns(expr, { named, defaulted, chainFor, keepsErrors }) : expr,
  );
}

/** Whether the guards are the tests for the last steps of `path`, one each. */
function guardsEveryStep(path: Expr, guards: readonly Expr[]): boolean {
  const [last, presence] = [guards.at(-1), presenceOf(path)];
  return (
    !last ||
    (presence !== undefined && same(last, presence) && guardsEveryStep(childrenOf(path)[0]!, guards.slice(0, -1)))
  );
}

/** A named entry of a map, such as a label, whose key would otherwise be written twice. */
function isShareable(path: Expr): boolean {
  return path.kind === 'index' && notesOf(path).label !== undefined && isOutsideLoops(path);
}

const orValue = (optional: Expr, fallback: Expr): Expr => ir.method(optional, 'orValue', fallback);

function withDefault(expr: Conditional, chainFor: Setting['chainFor']): Expr {
  const { condition, then, otherwise } = expr;
  const counted = ir.intOf(otherwise) === 0 && ir.argumentOf(then, 'size');
  const sized = counted && chainFor(counted, ir.operandsOf(condition, '&&'));
  if (sized) return ir.size(orValue(sized, ir.list([])));
  const printed = ir.argumentOf(then, 'string');
  const number = printed && /^(0|[1-9]\d{0,8})$/.test(ir.textOf(otherwise) ?? '') && Number(ir.textOf(otherwise));
  const numbered = printed && typeof number === 'number' && chainFor(printed, ir.operandsOf(condition, '&&'));
  if (numbered) return ir.call('string', orValue(numbered, ir.int(number)));
  const joined = then.kind === 'call' && then.name === 'join' && ir.textOf(otherwise) === '' ? then : undefined;
  const loop = joined?.target?.kind === 'comprehension' ? joined.target : undefined;
  const range = loop && chainFor(loop.range, ir.operandsOf(condition, '&&'));
  if (joined && loop && range) return { ...joined, target: { ...loop, range: orValue(range, ir.list([])) } };
  const present = chainFor(then, ir.operandsOf(condition, '&&'));
  if (present) return orValue(present, otherwise);
  const absent = chainFor(otherwise, ir.operandsOf(ir.not(condition), '&&'));
  return absent ? orValue(absent, then) : expr;
}

/**
 * `has(a.b) && ((has(a.b.c) && has(a.b.c.x)) || (has(a.b.d) && has(a.b.d.x)))` asks for one of two paths. With the
 * guard in each, they become `a.?b.?c.?x.hasValue() || a.?b.?d.?x.hasValue()`.
 */
function withGuardsInEachPath(expr: Expr): Expr {
  if (expr.kind !== 'logical') return expr;
  const isAnd = expr.operator === '&&';
  const runs = runsOfGuards(expr, isAnd) ?? [];
  const isPath = (run: readonly Expr[]): boolean => run.length > 2 && guardsEveryStep(pathTestedBy(run.at(-1)!)!, run);
  if (runs.length < 2 || !runs.every(isPath)) return expr;
  const isAnyThere = ir.or(...runs.map((run) => ir.and(...run)));
  return isAnd ? isAnyThere : ir.not(isAnyThere);
}

/** If `test` is made of `has` alone, the runs of them of which one has to hold for it to come out as `holds`. */
function runsOfGuards(test: Expr, holds: boolean): Expr[][] | undefined {
  if (test.kind === 'unary') return runsOfGuards(test.operand, !holds);
  if (test.kind !== 'logical') return test.kind === 'has' && holds ? [[test]] : undefined;
  const parts: Expr[][][] = [];
  for (const operand of test.operands) {
    const runs = runsOfGuards(operand, holds);
    if (!runs) return undefined;
    parts.push(runs);
  }
  if ((test.operator === '||') === holds) return parts.flat();
  const last = parts.pop()!;
  return parts.every((runs) => runs.length === 1) ? last.map((run) => [...parts.flat(2), ...run]) : undefined;
}

function withShorterRuns(chain: Logical, setting: Setting): Expr {
  // An `||` of negated guards is the negation of an `&&` of them.
  const flip = (test: Expr): Expr => (chain.operator === '&&' ? test : ir.not(test));
  const rest = [...chain.operands];
  const kept: Expr[] = [];
  for (let last = rest.pop(); last; last = rest.pop()) {
    const guards = rest.slice(-LONGEST_RUN).map(flip);
    const [length, merged] = longestMerge(guards, flip(last), setting) ?? [0];
    rest.length -= length;
    kept.unshift(merged ? noted(flip(merged), { origin: notesOf(last).origin }) : last);
  }
  return ir.logical(chain.operator, kept);
}

function longestMerge(guards: readonly Expr[], test: Expr, setting: Setting): [number, Expr] | undefined {
  for (let length = guards.length; length > 0; length--) {
    const merged = mergedWith(guards.slice(-length), test, setting);
    if (merged) return [length, merged];
  }
  return undefined;
}

function mergedWith(
  guards: readonly Expr[],
  test: Expr,
  { named, defaulted, chainFor, keepsErrors }: Setting,
): Expr | undefined {
  const tested = pathTestedBy(test);
  // One guard before a test is as short as a chain, and costs less.
  if (tested) {
    const optional = guards.length > 1 || named.has(keyOf(tested)) ? chainFor(tested, [...guards, test]) : undefined;
    return optional && ir.method(optional, 'hasValue');
  }
  if (
    test.kind === 'binary' &&
    test.operator === 'in' &&
    test.right.kind !== 'list' &&
    needsGuards(test.left, guards, keepsErrors)
  )
    return undefined;
  const use = falsifiable(test);
  const optional = use && chainFor(use.path, guards);
  const isShorter =
    optional &&
    (guards.length > 1 ||
      ir.booleanOf(use.fallback) !== undefined ||
      ir.argumentOf(childrenOf(test)[0]!, 'type') !== undefined ||
      defaulted.has(keyOf(orValue(optional, use.fallback))));
  return isShorter
    ? substitute(test, (node) =>
        node === use.path ? inPlaceOf(noted(node, { label: undefined }), orValue(optional, use.fallback)) : undefined,
      )
    : undefined;
}

/** Whether `sought` could fail once the guards that stood before it are part of a chain after it. */
function needsGuards(sought: Expr, guards: readonly Expr[], mayFail: boolean): boolean {
  if (sought.kind === 'literal' || sought.kind === 'identifier') return false;
  const subjects = guards.map(
    (guard) =>
      pathTestedBy(guard) ?? (guard.kind === 'binary' ? (ir.argumentOf(guard.left, 'size') ?? guard.left) : guard),
  );
  return mayFail || nodesOf(sought).some((node) => subjects.some((subject) => same(node, subject)));
}

function pathTestedBy(test: Expr): Expr | undefined {
  if (test.kind === 'has') return { kind: 'select', operand: test.operand, field: test.field, optional: false };
  return test.kind === 'binary' && notesOf(test).isKeyTest ? ir.member(test.right, test.left) : undefined;
}

/** A default for the tested field that makes the test false, such as `''` for `a.b == 'x'`. */
function falsifiable(test: Expr): { path: Expr; fallback: Expr } | undefined {
  switch (test.kind) {
    case 'select':
    case 'index':
      return { path: test, fallback: ir.FALSE };
    case 'unary':
      return test.operand.kind === 'select' || test.operand.kind === 'index'
        ? { path: test.operand, fallback: ir.TRUE }
        : undefined;
    case 'comprehension':
      return test.macro === 'exists' ? { path: test.range, fallback: ir.list([]) } : undefined;
    case 'call':
      return test.target && SUBSTRING_TESTS.has(test.name) && ir.textOf(test.args[0]!)
        ? { path: test.target, fallback: ir.text('') }
        : undefined;
    case 'binary': {
      const { left, operator, right } = test;
      if (operator === 'in' && right.kind !== 'list') return { path: right, fallback: ir.list([]) };
      const typed = ir.argumentOf(left, 'type');
      if (typed && operator === '==') return { path: typed, fallback: ir.NULL };
      if (right.kind === 'literal' && ['!=', '<', '>'].includes(operator)) return { path: left, fallback: right };
      const options =
        operator === 'in' && right.kind === 'list'
          ? right.elements.map(({ value }) => value)
          : operator === '=='
            ? [right]
            : [];
      return options.length > 0 && options.every((option) => ir.textOf(option))
        ? { path: left, fallback: ir.text('') }
        : undefined;
    }
    default:
      return undefined;
  }
}
