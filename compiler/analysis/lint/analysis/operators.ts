/** CEL's selection and operators, on what is known of their operands. */
import type { BinaryOperator, Expr } from '#cel';
import type { RequestPlace } from './place.js';
import { constant, FALSE, junction, lift, mayBe, negate, none, some, TRUE, truthOf, union } from './values.js';
import type { PossibleValues, KnownScalar, AbstractValue } from './values.js';
import type { World } from './world.js';

/** Longer lists of constants are not followed item by item. */
export const MOST_ITEMS = 16;

const ORDERS: Readonly<Record<string, (a: KnownScalar & {}, b: KnownScalar & {}) => boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

/** `from[key]` or `from.key`. `node` is the whole selection, and `operand` the part that gave `from`. */
export function select(
  world: World,
  from: AbstractValue,
  key: AbstractValue,
  node: Expr,
  operand: Expr,
): PossibleValues {
  if (from.kind === 'some' || from.kind === 'none') return selectOptional(world, from, key, node);
  return world.use([from], operand, () => {
    if (from.kind === 'input') {
      const place = memberOf(world, from.place, key, node);
      return place === from.place.children.get('[*]') ? world.valueOf(place) : world.read(place, node);
    }
    const members = membersOf(from, key);
    if (members.length === 0 || members.length > MOST_ITEMS) return [world.unknown('member', [from, key])];
    return pick(world, `${from.term}[${key.term}]`, members);
  });
}

/** The members of a list or map literal that `key` may stand for. */
function membersOf(from: AbstractValue, key: AbstractValue): readonly PossibleValues[] {
  if (from.kind === 'map') {
    return from.entries.filter(([one]) => key.kind !== 'constant' || one.term === key.term).map(([, value]) => value);
  }
  if (from.kind !== 'list') return [];
  if (from.elements && key.kind === 'constant') return from.elements.filter((_, index) => index === key.value);
  return from.items.map(({ value }) => value);
}

/** Asks which member is meant, so that the second `list[i]` of `list[i].hasValue() && list[i].value()` is the first. */
function pick(world: World, term: string, [first, ...others]: readonly PossibleValues[]): PossibleValues {
  if (others.length === 0) return first!;
  return lift(world.ask(`${term} picks ${others.length}`), (isFirst) =>
    mayBe([isFirst], true) ? first! : pick(world, term, others),
  );
}

/** `from[?key]` or `from.?key`. Null has no members, and that is no fault. */
export function selectOptional(world: World, from: AbstractValue, key: AbstractValue, node: Expr): PossibleValues {
  if (from.kind === 'none') return [from];
  if (from.kind === 'some') return selectOptional(world, from.value, key, node);
  if (from.kind === 'constant') return [none(from.origin)];
  const place = from.kind === 'input' ? memberOf(world, from.place, key, node) : undefined;
  const isOwnKey = key.kind === 'unknown' && key.keyOf?.text === from.term;
  const isKnownMap = from.kind === 'map' && key.kind === 'constant';
  const isThere = isOwnKey
    ? [TRUE]
    : place
      ? world.has(place)
      : isKnownMap
        ? truthOf(from.entries.some(([one]) => one.term === key.term))
        : world.ask(`has ${from.term}[${key.term}]`);
  const values = mayBe(isThere, true) ? (place ? world.valueOf(place) : select(world, from, key, node, node)) : [];
  return [...lift(values, (value) => [some(value)]), ...(mayBe(isThere, false) ? [none(place)] : [])];
}

export function hasMember(world: World, from: AbstractValue, key: AbstractValue, node: Expr): PossibleValues {
  return lift(selectOptional(world, from, key, node), ({ kind }) => truthOf(kind === 'some'));
}

function memberOf(world: World, collection: RequestPlace, key: AbstractValue, node: Expr): RequestPlace {
  const name = key.kind === 'constant' && typeof key.value === 'string' ? key.value : undefined;
  const isItem = collection.shape?.kind === 'list' || (key.kind === 'unknown' && key.keyOf?.text === collection.text);
  const place =
    name !== undefined ? collection.field(name) : isItem ? collection.item() : collection.computed(key.term);
  world.events.push({ kind: 'touch', place, node, site: world.site });
  return place;
}

export function operate(
  world: World,
  operator: BinaryOperator,
  left: AbstractValue,
  right: AbstractValue,
  node: Expr & { kind: 'binary' },
): PossibleValues {
  if (operator === '==') return equals(world, left, right);
  if (operator === '!=') return negate(equals(world, left, right));
  return world.use([right], node.right, () => {
    if (operator === 'in') return contains(world, right, left, node);
    return world.use([left], node.left, () => {
      const order = ORDERS[operator];
      if (order) return compare(world, operator, order, left, right);
      if (operator === '+' && (isList(left) || isList(right))) {
        return [world.list([...world.itemsOf(left), ...world.itemsOf(right)])];
      }
      const isText = (value: AbstractValue): value is AbstractValue & { value: string } =>
        value.kind === 'constant' && typeof value.value === 'string';
      const isShortText =
        operator === '+' && isText(left) && isText(right) && left.value.length + right.value.length < 1000;
      return [isShortText ? constant(left.value + right.value) : world.unknown(operator, [left, right])];
    });
  });
}

export function isList(value: AbstractValue): boolean {
  return value.kind === 'list' || (value.kind === 'input' && value.place.shape?.kind === 'list');
}

export function isKeyed(value: AbstractValue): boolean {
  return value.kind === 'map' || (value.kind === 'input' && ['map', 'object'].includes(value.place.shape?.kind ?? ''));
}

function contains(world: World, collection: AbstractValue, member: AbstractValue, node: Expr): PossibleValues {
  if (isKeyed(collection) || (collection.kind === 'input' && !collection.place.shape && member.kind === 'constant')) {
    return hasMember(world, collection, member, node);
  }
  const items = world.itemsOf(collection);
  world.traverse(items);
  if (items.length > MOST_ITEMS && member.kind !== 'constant') return world.ask(`${member.term} in ${collection.term}`);
  const tests = items.map(({ value, sure }) =>
    union([lift(value, (item) => equals(world, member, item)), sure ? [] : [FALSE]]),
  );
  return junction(tests, true);
}

export function equals(world: World, a: AbstractValue, b: AbstractValue): PossibleValues {
  if (a.kind === 'constant' && b.kind === 'constant') return truthOf(a.value === b.value);
  if (a.kind === 'some' && b.kind === 'some') return equals(world, a.value, b.value);
  if (a.kind === 'none' || b.kind === 'none') return truthOf(a.kind === b.kind);
  // Two loops over one list give the same term to different items.
  if (a.term === b.term && (world.scenario.isUnchanged || !/\[\*]|key\(/.test(a.term))) return [TRUE];
  if (a.kind === 'constant' || (isEmpty(a) && !isEmpty(b) && b.kind !== 'constant')) return equals(world, b, a);
  if (isEmpty(b)) return lift(sizeOf(world, a), (size) => equals(world, size, constant(0)));
  if (a.kind === 'unknown' && a.keyOf && b.kind === 'constant' && typeof b.value === 'string') {
    return world.has(a.keyOf.field(b.value));
  }
  if (b.kind === 'constant') {
    if (a.kind === 'input') world.events.push({ kind: 'comparison', place: a.place, value: b.value });
    if (
      a.kind === 'unknown' ? a.isPositive && b.value === 0 : a.kind !== 'input' || (b.value === null && a.place.shape)
    ) {
      return [FALSE];
    }
    const isBool = a.kind === 'input' && a.place.shape?.kind === 'bool';
    if (isBool && b.value === false) return negate(world.askEquals(a.term, TRUE));
  }
  return world.askEquals(a.term, b);
}

function isEmpty(value: AbstractValue): boolean {
  return (value.kind === 'list' && value.items.length === 0) || (value.kind === 'map' && value.entries.length === 0);
}

/** Zero, or some positive number. */
export function sizeOf(world: World, value: AbstractValue): PossibleValues {
  if (value.kind === 'constant') return [constant([...String(value.value)].length)];
  const isText = value.kind === 'input' && value.place.shape?.kind === 'string';
  if (isText || value.kind === 'unknown') return [world.unknown('size', [value])];
  const items = world.itemsOf(value);
  return [
    ...(items.some(({ sure }) => sure) ? [] : [constant(0)]),
    ...(items.length > 0 ? [{ ...world.unknown('size', [value]), isPositive: true }] : []),
  ];
}

function compare(
  world: World,
  operator: string,
  holds: (typeof ORDERS)[string],
  left: AbstractValue,
  right: AbstractValue,
): PossibleValues {
  const bounds = (value: AbstractValue): (KnownScalar & {})[] =>
    value.kind === 'constant' && value.value !== null
      ? [value.value]
      : value.kind === 'unknown' && value.isPositive
        ? [1, Infinity]
        : [];
  if (left.term === right.term && world.scenario.isUnchanged) return truthOf(holds(0, 0));
  const results = new Set(bounds(left).flatMap((a) => bounds(right).map((b) => holds(a, b))));
  if (results.size === 1) return truthOf(results.has(true));
  // The four operators ask two questions between them.
  const [low, high] = operator === '<' || operator === '>=' ? [left, right] : [right, left];
  const isLess = world.ask(`${low.term} < ${high.term}`);
  return operator.length === 1 ? isLess : negate(isLess);
}
