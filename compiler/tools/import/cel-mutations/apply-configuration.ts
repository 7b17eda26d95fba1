/** An expression that gives an `Object{…}`, as the statements that merge it into the object. */
import type { ServedResource } from '#k8s/schema';
import { nodesOf, type Expr } from '#cel';
import { Untranslatable } from '../format.js';
import { mergeKeysOf } from '../kyverno-mutate/merge-keys.js';
import type { ObjectPlace } from '../steps/place.js';
import { oneLine, word } from '../translate/code.js';
import { atom } from '../translate/tests.js';
import { choose, forEachItem, membersOf, partRead, unknownForm, valueCode } from './patch-parts.js';
import { isCall, isNull, pathKeyOf, textOf, withoutDyn } from './specialise.js';
import type { StepCursor } from './step-cursor.js';

export class ApplyConfigurationWriter {
  constructor(
    private readonly cursor: StepCursor,
    private readonly root: ObjectPlace,
    private readonly served: ServedResource | undefined,
  ) {}

  /** `own` is the CEL path that reads `place`, if there is one. */
  merge(given: Expr, place = this.root, own: string | undefined = 'object'): void {
    const { cursor } = this;
    const fallback = place.shape.kind === 'list' ? undefined : defaultIn(withoutDyn(given), own);
    if (fallback) return cursor.edit(place, `${place.slot} ??= `, valueCode(fallback, place.shape, cursor).layout);
    if (place.shape.kind === 'list') return this.mergeList(given, place, own);
    choose(given, cursor, (node) => {
      if (own !== undefined && pathKeyOf(node) === own) return;
      if (isNull(node)) return cursor.fail(`an ApplyConfiguration cannot set ${place.path} to null`);
      const members = membersOf(node);
      if (members) return this.mergeMembers(members, place, own);
      if (place.shape.kind === 'object') throw unknownForm(node);
      if (place.shape.kind === 'map')
        cursor.edit(place, `${place.slot} = { ...${place.is.read}, ...(`, cursor.code(node).layout, ') }');
      else cursor.edit(place, `${place.slot} = `, valueCode(node, place.shape, cursor).layout);
    });
  }

  private mergeMembers(
    members: NonNullable<ReturnType<typeof membersOf>>,
    place: ObjectPlace,
    own: string | undefined,
  ): void {
    const { cursor } = this;
    if (members.length === 0 && place.is.isOptional && place.shape.kind === 'object')
      cursor.edit(place, place.made('map').slice(1, -1));
    for (const [key, value] of members) {
      if (typeof key === 'string') this.merge(value, place.member(key), own ? `${own}.${key}` : '');
      else this.merge(value, place.member(cursor.code(key)), '');
    }
  }

  private mergeList(list: Expr, place: ObjectPlace, own: string | undefined): void {
    const { cursor, root } = this;
    const keys = this.served?.schema ? undefined : mergeKeysOf(place.path, this.served);
    if (!keys)
      throw new Untranslatable(
        `vapc does not know that \`${place.path}\` merges by keys, and the server refuses an ApplyConfiguration that sets any other list`,
        'write it as a JSONPatch, and import it again',
      );
    // New items go last, unless the list names them before those that are there.
    const joined = withoutDyn(list);
    const readsOwn = (node: Expr): boolean => [...nodesOf(node)].some((one) => pathKeyOf(one) === own);
    const goesFirst =
      joined.kind === 'binary' && joined.left.kind === 'list' && !readsOwn(joined.left) && readsOwn(joined.right);
    const ordered: Expr = goesFirst
      ? { ...joined, left: joined.right, right: { ...joined.left, elements: joined.left.elements.toReversed() } }
      : joined;
    const whole = (node: Expr): void => {
      if ((partRead(node, cursor, root)?.cel ?? pathKeyOf(node)) !== own) throw unknownForm(node);
    };
    forEachItem(
      ordered,
      cursor,
      root,
      (item) => this.mergeItem(item, place, own, keys, goesFirst ? 'unshift' : 'push'),
      whole,
    );
  }

  private mergeItem(
    item: Expr,
    place: ObjectPlace,
    own: string | undefined,
    keys: readonly string[],
    adds: string,
  ): void {
    const { cursor } = this;
    const ownLoop = (node: Expr | undefined): ReturnType<StepCursor['loopOf']> =>
      cursor.loopOf(node)?.list === own ? cursor.loopOf(node) : undefined;
    if (ownLoop(item)) return;
    if (keys.length === 0) {
      const code = oneLine(cursor.code(item));
      return cursor.branch(atom(word(`!${place.items}.includes(${code})`)), () =>
        cursor.edit(place, `${place.made('list')}.${adds}(${code})`),
      );
    }
    const members = membersOf(item);
    const keyValues = keys.map(
      (key) =>
        members?.find(([name]) => name === key)?.[1] ??
        (key === 'protocol' ? ({ kind: 'literal', type: 'string', value: 'TCP' } as const) : undefined),
    );
    if (!members || keyValues.includes(undefined)) throw unknownForm(item);
    const rest = members.filter(([key]) => !keys.includes(key as string));
    const [loop, ...others] = keyValues.map((value, i) =>
      value!.kind === 'select' && value.field === keys[i] ? ownLoop(value.operand) : undefined,
    );
    if (loop && others.every((other) => other === loop))
      return this.mergeMembers(rest, loop.place!, `variables.each_${loop.name}`);

    cursor.block.differences.add('item-order');
    const other = cursor.block.inner().claim('other');
    const isSame = keys.map((key, i) => `${other}.${key} === ${oneLine(cursor.code(keyValues[i]!))}`).join(' && ');
    const existing = oneLine(cursor.block.constant('existing', word(`${place.items}.find((${other}) => ${isSame})`)));
    const add = (): void =>
      cursor.edit(place, `${place.made('list')}.${adds}(`, valueCode(item, place.item('').shape, cursor).layout, ')');
    // An item that is named by its position is always there.
    const [first] = keyValues;
    const byPosition =
      first!.kind === 'select' && first.operand.kind === 'index' && pathKeyOf(first.operand.operand) === own
        ? first.operand
        : undefined;
    const update = (): void => this.mergeMembers(rest, place.item(existing), byPosition ? pathKeyOf(byPosition) : '');
    cursor.branch(atom(word(existing)), update, byPosition ? undefined : add);
  }
}

/** The `x` of `has(own) ? own : x`, and of `own.orValue(x)`. */
function defaultIn(node: Expr, own: string | undefined): Expr | undefined {
  if (!own) return undefined;
  if (isCall(node, 'orValue')) return pathKeyOf(node.target!) === own ? node.args[0] : undefined;
  if (node.kind !== 'conditional' || pathKeyOf(node.then) !== own) return undefined;
  const { condition } = node;
  const tested = (condition.kind === 'logical' && condition.operator === '&&' ? condition.operands : [condition]).map(
    (one) => {
      if (one.kind === 'binary' && one.operator === 'in' && textOf(one.left) !== undefined)
        return `${pathKeyOf(one.right)}.${textOf(one.left)}`;
      return one.kind === 'has' ? pathKeyOf(one) : undefined;
    },
  );
  return tested.at(-1) === own && tested.every((path) => `${own}.`.startsWith(`${path}.`)) ? node.otherwise : undefined;
}
