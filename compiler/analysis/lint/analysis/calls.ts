/** The CEL functions that guards are written with, such as `hasValue` and `size`. Any other gives an unknown value. */
import { byFunction, type Call, type CelFunctionName } from '#cel';
import { isKeyed, isList, sizeOf } from './operators.js';
import { constant, none, some, truthOf, type AbstractItem, type AbstractValue, type PossibleValues } from './values.js';
import type { World } from './world.js';

const TEXT_TESTS = { contains: 'includes', endsWith: 'endsWith', startsWith: 'startsWith' } as const;
const SHAPE_TYPES: Readonly<Record<string, string>> = { bool: 'bool', int: 'int', string: 'string' };
const CONSTANT_TYPES: Readonly<Record<string, string>> = { boolean: 'bool', object: 'null_type', string: 'string' };

/** What a function gives for a value and itself, as when it compares an unchanged field with its old value. */
const OF_EQUAL_OPERANDS = byFunction<boolean | number>({
  compareTo: 0,
  contains: true,
  endsWith: true,
  isGreaterThan: false,
  isLessThan: false,
  'sets.contains': true,
  'sets.equivalent': true,
  startsWith: true,
});

/** A type as a value, which no string equals. */
export function typeValue(name: string): AbstractValue {
  return constant(`\0${name}`);
}

/** `operands` are the target, if there is one, and the arguments. */
export function call(world: World, node: Call, name: string, operands: readonly AbstractValue[]): PossibleValues {
  const [first, second] = operands;
  if (first === undefined) return [name === 'optional.none' ? none() : world.unknown(name, [])];
  switch (name as CelFunctionName) {
    case 'dyn':
      return [first];
    case 'type':
      return [typeOf(first) ?? world.unknown(name, operands)];
    case 'optional.of':
      return [some(first)];
    case 'optional.ofNonZeroValue':
      if (first.kind === 'constant') return [first.value ? some(first) : none()];
      return world.ask(`${first.term} is zero`).map((isZero) => (isZero.term === 'true' ? none() : some(first)));
    case 'hasValue':
      return first.kind === 'some' || first.kind === 'none'
        ? truthOf(first.kind === 'some')
        : world.ask(`has ${first.term}`);
    case 'value':
      if (first.kind === 'none' && first.origin) return [world.fault('absent', first.origin, node)];
      return [first.kind === 'some' ? first.value : world.unknown(name, operands)];
    case 'format':
      return [world.unknown(name, operands)];
  }

  const written = node.target && operands.length > node.args.length ? [node.target, ...node.args] : node.args;
  const nullAt = operands.findIndex((operand) => operand.kind === 'constant' && operand.origin);
  if (nullAt >= 0) return world.use([operands[nullAt]!], written[nullAt]!, () => []);
  const ofEquals = world.scenario.isUnchanged && first.term === second?.term ? OF_EQUAL_OPERANDS.get(name) : undefined;
  if (ofEquals !== undefined) return [constant(ofEquals)];
  if (name === 'size') return sizeOf(world, first);
  if (name === 'string' && first.kind === 'constant') return [constant(String(first.value))];
  if (Object.hasOwn(TEXT_TESTS, name) && second?.kind === 'constant') {
    if (first.kind === 'constant') {
      return truthOf(String(first.value)[TEXT_TESTS[name as keyof typeof TEXT_TESTS]](String(second.value)));
    }
    if (first.kind === 'input') world.events.push({ kind: 'comparison', place: first.place, value: second.value });
  }
  // These compare each item with every other.
  noteTraversals(world, name === 'distinct' || name === 'sort' ? [first, first] : operands);
  const items = isList(first) ? itemsOfResult(world, name, world.itemsOf(first), second) : undefined;
  if (items) return [world.list(items)];
  return [world.unknown(name, operands)];
}

/** The items of a list that is made of the items of another, so that what is read from them is still checked. */
function itemsOfResult(
  world: World,
  name: string,
  items: readonly AbstractItem[],
  depth: AbstractValue | undefined,
): readonly AbstractItem[] | undefined {
  switch (name as CelFunctionName) {
    case 'reverse':
    case 'sort':
    case 'distinct':
      return items;
    case 'slice':
      return items.map((item) => ({ ...item, sure: false }));
    case 'flatten':
      if (depth !== undefined) return undefined;
      return items.flatMap(({ value, sure }) =>
        value.flatMap((one) => {
          if (one.kind === 'fault') return [];
          const isSure = sure && value.length === 1;
          if (!isList(one)) return [{ value: [world.unknown('item', [one])], sure: false }];
          return world.itemsOf(one).map((inner) => ({ ...inner, sure: isSure && inner.sure }));
        }),
      );
    default:
      return undefined;
  }
}

/** A function of two lists, such as `sets.contains`, goes through the second for each item of the first. */
function noteTraversals(world: World, operands: readonly AbstractValue[]): void {
  const outside = world.loops;
  for (const items of operands.filter(isList).map((list) => world.itemsOf(list))) {
    world.traverse(items);
    world.loops = [...world.loops, ...items.flatMap(({ source }) => source ?? [])];
  }
  world.loops = outside;
}

function typeOf(value: AbstractValue): AbstractValue | undefined {
  if (isList(value) || isKeyed(value)) return typeValue(isList(value) ? 'list' : 'map');
  const name =
    value.kind === 'constant'
      ? CONSTANT_TYPES[typeof value.value]
      : value.kind === 'input'
        ? SHAPE_TYPES[value.place.shape?.kind ?? '']
        : undefined;
  return name === undefined ? undefined : typeValue(name);
}
