/** Equality, order, `!`, and the signature of the conditional. */
import { celOnly, type Declared } from '../declare.js';
import type { CostRule, CelLibrary, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { compare, equals, isOrdered } from '../runtime/equality.js';
import { Optional } from '../runtime/optional.js';
import { Boxed, NO_SUCH_OVERLOAD, type CelResult, type CelValue } from '../runtime/value.js';
import { BOOL, BYTES, DOUBLE, DURATION, INT, STRING, TIMESTAMP, UINT } from '../types.js';
import { A, idOf, overload, unsupported } from './signatures.js';

const NUMBERS = [INT, UINT, DOUBLE];

/** An optional has the size of its value. */
function innerSize(value: CelResult | undefined): number {
  return value instanceof Optional ? innerSize(value.value) : sizeOf(value);
}

/** Comparing costs as much as reading the smaller side. */
const comparisonCost: CostRule = (args) => {
  const a = args[0];
  const b = args[1];
  if (typeof a === 'string' && typeof b === 'string' && (a.length <= 10 || b.length <= 10)) return a && b ? 1 : 0;
  return traversalCost(Math.min(innerSize(a), innerSize(b)));
};

/** Up to 1.32 an optional has the size 1, whatever it holds. */
const earlierComparisonCost: CostRule = (args) => traversalCost(Math.min(sizeOf(args[0]), sizeOf(args[1])));

/** With one of Kubernetes' own types on its left, `==` has a fixed cost, which `!=` does not share. */
const withKubernetesTypes =
  (rule: CostRule): CostRule =>
  (args, result) => {
    const [left] = args;
    return left instanceof Boxed && /^(kubernetes|net)\./.test(left.type.name) ? 1 : rule(args, result);
  };

function equality(id: string, strict: (rule: CostRule) => CostRule): Overload[] {
  return [
    overload(id, [A, A], BOOL, { until: '1.31', cost: earlierComparisonCost, strictCost: strict(comparisonCost) }),
    overload(id, [A, A], BOOL, { since: '1.32', until: '1.32', cost: strict(earlierComparisonCost) }),
    overload(id, [A, A], BOOL, { since: '1.33', cost: strict(comparisonCost) }),
  ];
}

function ordering<const Name extends string>(
  name: Name,
  id: string,
  holds: (order: number) => boolean,
): Declared<Name> {
  const overloads = [
    overload(`${id}_bool`, [BOOL, BOOL], BOOL),
    ...NUMBERS.flatMap((left) => [
      overload(`${id}_${idOf(left)}`, [left, left], BOOL),
      ...[DOUBLE, INT, UINT]
        .filter((right) => right !== left)
        .map((right) => overload(`${id}_${idOf(left)}_${idOf(right)}`, [left, right], BOOL)),
    ]),
    ...[STRING, BYTES].map((type) => overload(`${id}_${type.kind}`, [type, type], BOOL, { cost: comparisonCost })),
    ...[TIMESTAMP, DURATION].map((type) => overload(`${id}_${type.kind}`, [type, type], BOOL)),
  ];
  const run = (a: CelValue, b: CelValue): CelResult => {
    if (!isOrdered(a)) return unsupported(name, a);
    const order = compare(a, b);
    return typeof order === 'number' ? holds(order) : order;
  };
  return { ...celOnly(name, 'sometimes', ...overloads), run };
}

export const COMPARISON = {
  functions: [
    { ...celOnly('_==_', 'sometimes', ...equality('equals', withKubernetesTypes)), run: equals },
    {
      ...celOnly('_!=_', 'never', ...equality('not_equals', (rule) => rule)),
      run: (a: CelValue, b: CelValue) => equals(a, b) !== true,
    },
    ordering('_<_', 'less', (order) => order < 0),
    ordering('_<=_', 'less_equals', (order) => order <= 0),
    ordering('_>_', 'greater', (order) => order > 0),
    ordering('_>=_', 'greater_equals', (order) => order >= 0),
    {
      ...celOnly('!_', 'never', overload('logical_not', [BOOL], BOOL)),
      run: (value: CelValue) => (typeof value === 'boolean' ? !value : NO_SUCH_OVERLOAD),
    },
    celOnly('_?_:_', 'never', overload('conditional', [BOOL, A, A], A)),
  ],
} satisfies CelLibrary;
