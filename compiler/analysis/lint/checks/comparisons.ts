/** Comparisons whose result is the same for every request, such as `replicas != '0'` or `operation != 'delete'`. */
import { nodesOf, SUBSTRING_TESTS, type Expr } from '#cel';
import { GENERATED_LABEL } from '#analysis/project';
import { isImpossible } from '../analysis/search.js';
import { mustBe, placeOf, type AbstractValue, type PossibleValues } from '../analysis/values.js';
import type { OperandTest } from '../analysis/world.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ruleOf, type ExpressionSite } from '../site.js';
import { whyNeverEqual, type Mismatch } from './mismatches.js';

const EXACT_TESTS = new Set(['==', '!=', 'in', ...SUBSTRING_TESTS]);

export function checkComparisons(linted: LintedPolicy): LintFinding[] {
  const impossible = impossibleValues(linted);
  // The compiler writes some such comparisons on purpose, such as `x == x` to rule out NaN.
  const isGenerated = linted.policy.compiled ?? linted.manifest.metadata.labels?.[GENERATED_LABEL];
  const selfEvident = isGenerated ? [] : linted.sites.flatMap(selfEvidentComparisons);
  const explained = new Set(impossible.map(({ site }) => site));
  return [
    ...impossible.map(({ finding }) => finding),
    ...selfEvident,
    ...linted.sites.filter((site) => !explained.has(site)).flatMap((site) => switchedOff(linted, site)),
  ];
}

function found(site: ExpressionSite, at: Pick<OperandTest, 'site' | 'node'>, { message, help }: Mismatch): LintFinding {
  return {
    id: 'constant-comparison',
    severity: 'warning',
    message,
    span: at.site.span(at.node),
    help,
    rule: ruleOf(site),
  };
}

/** Tests against a value that the other operand never has, on any kind of request. */
function impossibleValues(linted: LintedPolicy): { site: ExpressionSite; finding: LintFinding }[] {
  /** By the test and the value that it looks for. `undefined` once some request can have that value. */
  const verdicts = new Map<string, { site: ExpressionSite; test: OperandTest; mismatch: Mismatch } | undefined>();
  const possible = new Set<string>();
  for (const [site, events] of linted.surveys.flatMap((survey) => [...survey.events])) {
    for (const test of events) {
      if (test.kind !== 'test' || !EXACT_TESTS.has(test.operator)) continue;
      const where = `${site.label} ${test.site.label} ${test.node.start} ${test.node.end}`;
      for (const [value, sought] of pairsOf(test)) {
        const key = `${where} ${placeOf(sought) ? '' : sought.term}`;
        const mismatch = whyNeverEqual(value, sought, test.operator, linted);
        if (mismatch && !verdicts.has(key)) verdicts.set(key, { site, test, mismatch });
        if (mismatch || areDifferentConstants(value, sought, test.operator)) continue;
        verdicts.set(key, undefined);
        possible.add(key.toLowerCase());
      }
    }
  }
  // In `x in ['Always', 'always']` the author has merely made sure.
  return [...verdicts].flatMap(([key, verdict]) =>
    verdict && !possible.has(key.toLowerCase())
      ? { site: verdict.site, finding: found(verdict.site, verdict.test, verdict.mismatch) }
      : [],
  );
}

/** Each value of one operand with each of the other. What comes from the request stands first. */
export function pairsOf({ operator, operands }: OperandTest): [AbstractValue, AbstractValue][] {
  const valuesOf = (operand: PossibleValues): AbstractValue[] => operand.filter((one) => one.kind !== 'fault');
  const left = valuesOf(operands[0]);
  const right = operator === 'in' ? valuesOf(operands[1]).flatMap(membersOf) : valuesOf(operands[1]);
  const [values, sought] = left.some(placeOf) ? [left, right] : [right, left];
  const isMethod = !['==', '!=', 'in'].includes(operator);
  if (!values.some(placeOf) || (isMethod && values !== left)) return [];
  return values.flatMap((value) =>
    sought.map((one): [AbstractValue, AbstractValue] =>
      value.kind === 'some' && one.kind === 'some' ? [value.value, one.value] : [value, one],
    ),
  );
}

function membersOf(collection: AbstractValue): AbstractValue[] {
  if (collection.kind === 'list')
    return collection.items.flatMap(({ value }) => value.filter((one) => one.kind !== 'fault'));
  if (collection.kind === 'map') return collection.entries.map(([key]) => key);
  const item = collection.kind === 'input' && collection.place.shape?.kind === 'list' && collection.place.item();
  return [item ? { kind: 'input', term: item.text, place: item } : { kind: 'unknown', term: collection.term }];
}

/** As the default and the literal are in `x.orValue('a') == 'b'`. */
function areDifferentConstants(a: AbstractValue, b: AbstractValue, operator: string): boolean {
  if (a.kind === 'none' || b.kind === 'none') return a.kind !== b.kind;
  if (a.kind !== 'constant' || b.kind !== 'constant') return false;
  return ['==', '!=', 'in'].includes(operator) ? a.value !== b.value : !String(a.value).includes(String(b.value));
}

/** `x == x`, `1 < 2`, `size(x) >= 0` and `x != 'a' || x != 'b'`. */
function selfEvidentComparisons(site: ExpressionSite): LintFinding[] {
  const source = (part: Expr): string => site.program.text.slice(part.start, part.end).trim();
  const isSize = (part: Expr): boolean => part.kind === 'call' && part.name === 'size';
  const problemWith = (node: Expr): Mismatch | undefined => {
    if (node.kind === 'logical') {
      const [operator, other, result] = node.operator === '||' ? ['!=', '&&', true] : ['==', '||', false];
      const tests = node.operands.flatMap((one) =>
        one.kind === 'binary' &&
        one.operator === operator &&
        one.right.kind === 'literal' &&
        one.right.type === 'string'
          ? { of: source(one.left), value: one.right.value }
          : [],
      );
      const twice = tests.find(({ of, value }) => tests.some((one) => one.of === of && one.value !== value));
      return (
        twice && {
          message: `\`${twice.of}\` cannot have two values at once, so this is always ${result}`,
          help: `did you mean \`${other}\`?`,
        }
      );
    }
    if (node.kind !== 'binary' || !/^([=!<>]=|[<>])$/.test(node.operator)) return undefined;
    const { left, right, operator } = node;
    if (left.kind === 'literal' && right.kind === 'literal') {
      return {
        message: 'this compares two constants, so its result never changes',
        help: 'if one is meant as a field, take its quotes away',
      };
    }
    if (source(left) === source(right)) {
      return {
        message: `this compares \`${source(left)}\` with itself`,
        help: 'correct one side; the stored object is `oldObject`',
      };
    }
    const isBelowZero =
      (isSize(left) && source(right) === '0' && ['<', '>='].includes(operator)) ||
      (isSize(right) && source(left) === '0' && ['>', '<='].includes(operator));
    return isBelowZero
      ? {
          message: `a size is never negative, so this is always ${operator.length === 2}`,
          help: 'write `> 0` for "not empty", and `== 0` for "empty"',
        }
      : undefined;
  };
  return nodesOf(site.program.expr).flatMap((node) => {
    const problem = problemWith(node);
    return problem ? found(site, { site, node }, problem) : [];
  });
}

/** A validation that always passes, or a condition that never does, as it waits for a request that is not matched. */
function switchedOff(linted: LintedPolicy, site: ExpressionSite): LintFinding[] {
  // A policy may be written for more than its bindings choose.
  const isNarrowed = linted.matches
    .slice(1)
    .some(({ match }) => match?.resourceRules?.length || match?.excludeResourceRules?.length);
  if (isNarrowed || (site.list !== 'validations' && site.list !== 'matchConditions')) return [];
  const surveys = linted.surveys.filter(({ events }) => events.has(site));
  const factOf = ({ operands }: OperandTest): AbstractValue | undefined =>
    operands.flat().find((value): value is AbstractValue => value.kind === 'constant' && value.heldBy !== undefined);
  const tests = surveys.map(({ events }) =>
    events
      .get(site)!
      .findLast(
        (event): event is OperandTest =>
          event.kind === 'test' && EXACT_TESTS.has(event.operator) && factOf(event) !== undefined,
      ),
  );
  const [test] = tests;
  if (test === undefined || tests.includes(undefined)) return [];
  const isOff = surveys.every(({ scenario }) =>
    isImpossible(scenario, new Map(), (world) => {
      const { outcome } = world.run(site);
      return !mustBe(outcome, site.list === 'validations');
    }),
  );
  if (!isOff) return [];
  const place = placeOf(factOf(test)!)!.text;
  const values = [
    ...new Set(
      tests
        .map((one) => factOf(one!)!)
        .filter((fact) => placeOf(fact)!.text === place)
        .map(({ term }) => term),
    ),
  ];
  const effect = site.list === 'validations' ? 'never fails' : 'is never true, and the policy does nothing';
  return [
    found(site, test, {
      message: `\`${place}\` is only ever ${values.join(' or ').replaceAll('"', "'")} here, so ${site.label} ${effect}`,
      help: 'match the requests that it is written for, or correct the value',
    }),
  ];
}
