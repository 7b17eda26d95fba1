/**
 * Tells whether an expression met one of the deliberate differences between CEL and JavaScript (docs/language.md).
 * Text that is not ASCII is no excuse by itself: `'é'.startsWith(…)` has to agree, and only `size('😀')` need not.
 */
import { isJsonObject, type Json } from '#base';
import { Regex, succeeds } from '#k8s/values';
import { childrenOf, nodesOf, type Expr } from '#cel';
import type { PolicyEvaluation } from '#targets';
import type { EvaluatedExpression } from './expressions.js';
import type { TrialRun } from './trial.js';

/** A character beyond U+FFFF: one code point in CEL, and two UTF-16 units in JavaScript. */
const ASTRAL = /[\u{10000}-\u{10ffff}]/gu;
const COUNTING_FUNCTIONS = new Set(['size', 'substring', 'charAt', 'indexOf', 'lastIndexOf']);

export function meetsDeliberateDifference(
  run: TrialRun,
  { inputs }: PolicyEvaluation,
  { expression }: EvaluatedExpression,
): boolean {
  const { object, oldObject, request, params, namespaceObject } = inputs;
  if ([object, oldObject, request, params, namespaceObject].some(hasHugeInteger)) return true;

  // What was met, by the text of the expression or by `variables.NAME`. A variable runs only for its first user.
  const [differing, used] = [new Set<string>(), new Map<string, Set<string>>()];
  const [nonMaps, programs] = [new Map<string, unknown[]>(), new Map<string, Expr>()];
  run.observeAgain(({ policy, role, index, program }) => {
    const site = role === 'variable' ? `variables.${policy.spec.variables?.[index]?.name}` : program.text;
    const variables = used.get(site) ?? new Set<string>();
    used.set(site, variables);
    programs.set(site, program.expr);
    const values = new Map<Expr, unknown>();
    const valueOf = (node: Expr): unknown => (node.kind === 'literal' ? node.value : values.get(node));
    return (node, value) => {
      values.set(node, value);
      if (node.kind === 'select' && node.operand.kind === 'identifier' && node.operand.name === 'variables')
        variables.add(`variables.${node.field}`);
      if (differsOnPurpose(node, childrenOf(node).map(valueOf), value)) differing.add(site);
      const tested = testedForMap(node);
      const found = tested && valueOf(tested);
      if (typeof found === 'string' || Array.isArray(found)) nonMaps.set(site, [...(nonMaps.get(site) ?? []), found]);
    };
  });
  const reached = new Set([expression.cel]);
  for (const site of reached) for (const variable of used.get(site) ?? []) reached.add(variable);
  if ([...reached].some((site) => differing.has(site))) return true;

  // Where a free-form `spec` is a string, `spec.match` is absent in CEL and a method in JavaScript.
  const fields = [...reached].flatMap((site) => fieldsReadBy(programs.get(site)));
  return [...reached]
    .flatMap((site) => nonMaps.get(site) ?? [])
    .some((value) => fields.some((field) => typeof Reflect.get(Object(value) as object, field) === 'function'));
}

/** The `x` of `type(x) == map`, which guards the read of a key in a free-form value. */
function testedForMap(node: Expr): Expr | undefined {
  const [call, type] = node.kind === 'binary' ? childrenOf(node) : [];
  const isTest = call?.kind === 'call' && call.name === 'type' && type?.kind === 'identifier' && type.name === 'map';
  return isTest ? childrenOf(call)[0] : undefined;
}

function fieldsReadBy(expr: Expr | undefined): string[] {
  return (expr ? nodesOf(expr) : []).flatMap((node) => {
    if (node.kind !== 'select' && node.kind !== 'has') return [];
    return node.operand.kind === 'identifier' && node.operand.name === 'variables' ? [] : node.field;
  });
}

function differsOnPurpose(node: Expr, [text, other]: readonly unknown[], result: unknown): boolean {
  if (typeof text !== 'string') return false;
  if (node.kind === 'binary') {
    const isOrdering = /^[<>]/.test(node.operator) && typeof other === 'string';
    return isOrdering && text < other !== Buffer.compare(Buffer.from(text), Buffer.from(other)) < 0;
  }
  if (node.kind !== 'call') return false;
  if (node.name === 'lowerAscii') return result !== text.toLowerCase();
  if (node.name === 'upperAscii') return result !== text.toUpperCase();
  if (withUnitsCounted(text) === text) return false;
  if (node.name === 'split' || node.name === 'replace') return other === '';
  if (['matches', 'find', 'findAll'].includes(node.name))
    return typeof other === 'string' && patternCounts(node.name, other, text);
  return COUNTING_FUNCTIONS.has(node.name);
}

/** The text with each astral character twice, so that it has as many code points as it had UTF-16 units. */
function withUnitsCounted(text: string): string {
  return text.replace(ASTRAL, '$&$&');
}

/** Whether it matters to a pattern that an astral character is one and not two, as it does to `^.{1,3}$`. */
function patternCounts(use: string, pattern: string, text: string): boolean {
  if (!succeeds(() => Regex.compile(pattern))) return false;
  const regex = Regex.compile(pattern);
  if (use === 'matches') return regex.test(text) !== regex.test(withUnitsCounted(text));
  const limit = use === 'find' ? 1 : -1;
  const asOne = regex.findAll(text, limit).map(withUnitsCounted);
  const asTwo = regex.findAll(withUnitsCounted(text), limit);
  return JSON.stringify(asOne) !== JSON.stringify(asTwo);
}

/** An integer beyond 2^53, which only CEL keeps exact. */
function hasHugeInteger(value: Json): boolean {
  if (Array.isArray(value)) return value.some(hasHugeInteger);
  return isJsonObject(value) ? Object.values(value).some(hasHugeInteger) : typeof value === 'bigint';
}
