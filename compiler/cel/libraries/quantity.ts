import { Quantity, succeeds } from '#k8s/values';
import { exported, jsMethod, type Declared } from '../declare.js';
import type { CelLibrary, Overload } from '../library.js';
import { Boxed, double, int, NO_SUCH_OVERLOAD } from '../runtime/value.js';
import type { CelError, Int, CelValue } from '../runtime/value.js';
import { quoteString } from '../syntax/literals.js';
import { BOOL, DOUBLE, INT, objectType, STRING } from '../types.js';
import { call, comparisons, method, scanning } from './shared.js';

const QUANTITY = objectType('kubernetes.Quantity');

/**
 * The server's quantities are not quite values, and a policy that keeps one in a variable can tell:
 * - up to 1.36, `add` and `sub` change a wide quantity in place, and their result shares its digits;
 * - comparing a quantity with a wide one widens it, so that it is no longer an integer;
 * - the result of `add` or `sub` cannot stand on the right of `==`.
 */
class QuantityValue extends Boxed {
  readonly type = QUANTITY;
  override readonly goType = '*resource.Quantity';

  constructor(
    private readonly cell: { amount: Quantity },
    private readonly isComputed = false,
  ) {
    super();
  }

  get amount(): Quantity {
    return this.cell.amount;
  }

  equals(other: CelValue): boolean | CelError {
    return other instanceof QuantityValue && !other.isComputed ? this.amount.equals(other.amount) : NO_SUCH_OVERLOAD;
  }

  describe(): string {
    return `quantity(${quoteString(this.amount.text ?? this.amount.exactText())})`;
  }

  compareTo({ amount }: QuantityValue): number {
    if (amount.isWide) this.cell.amount = this.amount.widened();
    return this.amount.compareTo(amount);
  }

  combine(operation: 'add' | 'sub', other: QuantityValue | Int, inPlace: boolean): QuantityValue {
    const amount = this.amount[operation](typeof other === 'object' ? other.amount : other);
    return new QuantityValue(inPlace && this.amount.isWide ? Object.assign(this.cell, { amount }) : { amount }, true);
  }
}

const parse = (text: string): QuantityValue => new QuantityValue({ amount: Quantity.parse(text) });
const isQuantity = (text: string): boolean => succeeds(() => Quantity.parse(text));
const sign = ({ amount }: QuantityValue): CelValue => amount.sign();
const isInteger = ({ amount }: QuantityValue): CelValue => amount.isInteger();
const asInteger = ({ amount }: QuantityValue): CelValue => int(amount.asInt64());
const asFloat = ({ amount }: QuantityValue): CelValue => double(amount.asApproximateFloat());

function arithmetic(name: 'add' | 'sub'): Declared<typeof name> {
  const overloads = (inPlace: boolean, releases: Pick<Overload, 'since' | 'until'>): Overload[] => {
    const run = (left: QuantityValue, right: QuantityValue | Int): CelValue => left.combine(name, right, inPlace);
    return [
      { ...method(`quantity_${name}`, [QUANTITY, QUANTITY], QUANTITY, run), ...releases },
      { ...method(`quantity_${name}_int`, [QUANTITY, INT], QUANTITY, run), ...releases },
    ];
  };
  return jsMethod(name, 'sometimes', ...overloads(true, { until: '1.36' }), ...overloads(false, { since: '1.37' }));
}

export const quantityLibrary = {
  functions: [
    scanning(1, exported('quantity', { unless: 'isQuantity' }, call('string_to_quantity', [STRING], QUANTITY, parse))),
    scanning(1, exported('isQuantity', 'never', call('is_quantity_string', [STRING], BOOL, isQuantity))),
    // Kubernetes documents `sign` as a method, and declares it as a function.
    jsMethod('sign', 'never', call('quantity_sign', [QUANTITY], INT, sign)),
    jsMethod('isInteger', 'never', method('quantity_is_integer', [QUANTITY], BOOL, isInteger)),
    jsMethod('asInteger', { unless: 'isInteger' }, method('quantity_get_int', [QUANTITY], INT, asInteger)),
    jsMethod('asApproximateFloat', 'never', method('quantity_get_float', [QUANTITY], DOUBLE, asFloat)),
    ...comparisons('quantity', QUANTITY, (left: QuantityValue, right: QuantityValue) => left.compareTo(right)),
    arithmetic('add'),
    arithmetic('sub'),
  ],
} satisfies CelLibrary;
