/**
 * The API server checks a policy's CEL twice: when it is created, with `object` of any type, and later, for warnings in
 * `status.typeChecking`, against the schema of each matched kind. Both refuse some correct CEL. This runs both checks,
 * and adds `dyn()` just where one of them would object.
 */
import type { KubernetesVersion } from '#k8s/api';
import {
  admissionEnvironment,
  check,
  childrenOf,
  CompileError,
  FUNCTION_NAMESPACES,
  mapChildren,
  nodesOf,
  variableType,
  type CelEnvironment,
  type CelType,
  type CheckedExpression,
  type CompileIssue,
  type Expr,
} from '#cel';
import * as ir from '../ir/build.js';
import { inPlaceOf, noted, notesOf, rewrite, same } from '../ir/node.js';
import { isOptional } from '../ir/optional.js';
import { doubtfulDefault } from './guesses.js';

export interface SchemaTypes {
  readonly objects: readonly CelType[];
  readonly params?: CelType;
}

interface View {
  readonly environment: CelEnvironment;
  readonly variables: Map<string, CelType>;
}

export class ServerChecker {
  /** The check at creation comes first. */
  private readonly views: readonly View[];

  constructor(kubernetes: KubernetesVersion, hasParams: boolean, { objects, params }: SchemaTypes) {
    this.views = [undefined, ...objects.map((object) => ({ object, params }))].map((types) => {
      const variables = new Map<string, CelType>();
      return {
        variables,
        environment: admissionEnvironment({
          kubernetes,
          params: hasParams,
          authorizer: true,
          hasPatchTypes: true,
          variables,
          types,
        }),
      };
    });
  }

  /** `expr` as both checks accept it. With `variable`, later expressions can use it under that name. */
  accepted(given: Expr, role: { result?: 'bool' | 'string'; variable?: string; atCreationOnly?: boolean }): Expr {
    const views = role.atCreationOnly ? this.views.slice(0, 1) : this.views;
    let expr = given;
    let passed: CheckedExpression[] = [];
    for (;;) {
      const view = views[passed.length];
      const outcome = view && checked(expr, view.environment);
      if (outcome && 'type' in outcome && (!role.result || outcome.type.kind === role.result)) {
        passed.push(outcome);
        continue;
      }
      const repaired = !outcome
        ? withoutGuess(passed, role.variable !== undefined)
        : 'type' in outcome
          ? withResultType(expr, role.result!)
          : withDyn(expr, outcome);
      // What cannot be mended is left to the server's own validation to report.
      if (same(repaired, expr)) break;
      [expr, passed] = [repaired, []];
    }
    const { variable } = role;
    if (variable !== undefined)
      views.forEach(({ variables }, i) => variables.set(variable, variableType(passed[i]?.type)));
    return rewrite(expr, withoutSecondDyn);
  }
}

function checked(expr: Expr, environment: CelEnvironment): CheckedExpression | readonly CompileIssue[] {
  try {
    return check(expr, environment);
  } catch (thrown) {
    if (thrown instanceof CompileError) return thrown.issues;
    throw thrown;
  }
}

function withoutGuess([atCreation, ...bySchema]: readonly CheckedExpression[], isVariable: boolean): Expr {
  const { expr } = atCreation!;
  const doubtful = doubtfulDefault(atCreation!, bySchema, isVariable);
  return doubtful ? rewrite(expr, (node) => (same(node, doubtful) ? loosened(node) : node)) : expr;
}

function withResultType(expr: Expr, result: 'bool' | 'string'): Expr {
  return noted(result === 'bool' ? ir.binary(expr, '==', ir.TRUE) : ir.call('string', expr), {
    origin: notesOf(expr).origin,
  });
}

const isDyn = (expr: Expr): boolean => ir.argumentOf(expr, 'dyn') !== undefined;
const dyn = (expr: Expr): Expr => (isDyn(expr) ? expr : inPlaceOf(expr, ir.call('dyn', expr)));

/** A field of `dyn(object)` has no type either, so `dyn(dyn(object).spec)` needs only the inner call. */
function withoutSecondDyn(expr: Expr): Expr {
  const isUntyped = (path: Expr): boolean =>
    isDyn(path) || (path.kind === 'select' && !path.optional && isUntyped(path.operand));
  const argument = ir.argumentOf(expr, 'dyn');
  return argument && isUntyped(argument) ? argument : expr;
}

/** Mends the first issue alone, since the others may follow from it. */
function withDyn(root: Expr, [issue]: readonly CompileIssue[]): Expr {
  const { node, cause } = issue!;
  if (!node) return root;
  const literal =
    cause === 'type-mismatch' &&
    nodesOf(root).find((each) => (each.kind === 'list' || each.kind === 'map') && childrenOf(each).includes(node));
  const faulty =
    literal ||
    nodesOf(root).find((each) => each.kind === 'comprehension' && each.range === node && cause === 'not-a-range') ||
    node;
  return rewrite(root, (expr) => (same(expr, faulty) ? loosened(expr) : expr));
}

function loosened(expr: Expr): Expr {
  if (expr.kind === 'list') return mapChildren(expr, dyn);
  if (expr.kind === 'map')
    return { ...expr, entries: expr.entries.map((entry) => ({ ...entry, value: dyn(entry.value) })) };
  const children = childrenOf(expr);
  const isNamespace = (child: Expr): boolean => child.kind === 'identifier' && FUNCTION_NAMESPACES.has(child.name);
  const skipsFirst = expr.kind === 'conditional' || (expr.kind === 'call' && expr.name === 'orValue');
  const open = children.slice(skipsFirst ? 1 : 0).filter((child) => !isDyn(child) && !isNamespace(child));
  if (expr.kind === 'binary' && (expr.operator === 'in' || expr.operator === '+')) open.reverse();
  const chosen = open.find((child) => child.kind !== 'literal') ?? open[0];
  return mapChildren(expr, (child) => (child === chosen ? loosenedOperand(child) : child));
}

/** `dyn()` around an optional would end its chain, so it goes around the start of the chain. */
function loosenedOperand(operand: Expr): Expr {
  if ((operand.kind !== 'select' && operand.kind !== 'index') || !isOptional(operand)) return dyn(operand);
  return { ...operand, operand: loosenedOperand(operand.operand) };
}
