/** What both kinds of patch are made of: lists that are joined, chosen or mapped, and values. */
import { ANY, type Shape } from '#k8s/schema';
import { nodesOf, type Comprehension, type Expr } from '#cel';
import { Untranslatable } from '../format.js';
import type { ObjectPlace } from '../steps/place.js';
import { array, conditional, data, prefixed, record, type TypeScriptCode } from '../translate/code.js';
import { brief } from '../translate/scope.js';
import { codeOfTest, not } from '../translate/tests.js';
import {
  alwaysFails,
  celText,
  isCall,
  namesAlong,
  specialised,
  substituted,
  textOf,
  withoutDyn,
} from './specialise.js';
import type { StepCursor } from './step-cursor.js';

export const unknownForm = (node: Expr): Untranslatable =>
  new Untranslatable(`vapc cannot tell which edits ${brief(node)} makes`);

/** The part of the object that a path such as `object.spec.?volumes.orValue([])` reads. */
export function partRead(
  given: Expr,
  cursor: StepCursor,
  root: ObjectPlace,
): { readonly cel: string; readonly place: ObjectPlace } | undefined {
  const node = withoutDyn(given);
  const isDefaulted = isCall(node, 'orValue') && celText(node.args[0]!) === '[]';
  const names = namesAlong(isDefaulted ? node.target! : node) ?? [];
  const element =
    names[0] === 'variables' ? cursor.loops.find(({ name }) => names[1] === `each_${name}`)?.place : undefined;
  const start = names[0] === 'object' ? root : element;
  return (
    start && {
      cel: names.join('.'),
      place: names.slice(element ? 2 : 1).reduce((place, key) => place.member(key), start),
    }
  );
}

/** Calls `each` for the items of a list, inside the `if`s and loops that it takes. `whole` gets the lists that are not built here. */
export function forEachItem(
  given: Expr,
  cursor: StepCursor,
  root: ObjectPlace,
  each: (item: Expr) => void,
  whole: (list: Expr) => void,
): void {
  const node = withoutDyn(given);
  const inside = (list: Expr, visit = each): void => forEachItem(list, cursor, root, visit, whole);
  const bound = (part: Expr, name: string, value: Expr): Expr =>
    specialised(substituted(part, name, value), cursor.around.kind);
  const item = (one: Expr, visit = each): void => choose(one, cursor, visit);
  if (alwaysFails(node) || node.kind === 'conditional') return choose(node, cursor, inside);
  if (node.kind === 'binary' && node.operator === '+') return [node.left, node.right].forEach((side) => inside(side));
  if (node.kind === 'list' && !node.elements.some(({ optional }) => optional))
    return node.elements.forEach(({ value }) => item(value));
  if (isCall(node, 'flatten') && node.args.length === 0) return inside(node.target!, (list) => inside(list));
  if (node.kind !== 'comprehension' || !['map', 'filter', 'transformList'].includes(node.macro)) return whole(node);

  const name = node.variables.at(-1)!;
  const visit = (element: Expr, list?: Expr): void => {
    const part = (inner: Expr): Expr =>
      bound(
        node.variables.length > 1 ? substituted(inner, node.variables[0], positionIn(list, element, node)) : inner,
        name,
        element,
      );
    const test = node.macro === 'filter' ? node.body : node.filter;
    cursor.branch(test ? cursor.test(part(test)) : true, () =>
      item(node.macro === 'filter' ? element : part(node.body)),
    );
  };
  const loop = (list: Expr): void => {
    const part = partRead(list, cursor, root);
    cursor.loop(list, part?.cel ?? celText(list), part?.place, name, (element) => visit(element, list));
  };
  if (node.variables.length > 1) loop(node.range);
  else forEachItem(node.range, cursor, root, (element) => visit(element), loop);
}

function positionIn(list: Expr | undefined, element: Expr, node: Comprehension): Expr {
  if (!list) throw unknownForm(node);
  return { kind: 'call', target: list, name: 'indexOf', args: [element] };
}

/** Calls `each` for the arms of any `?:`, each inside its `if`. */
export function choose(given: Expr, cursor: StepCursor, each: (node: Expr) => void): void {
  const node = withoutDyn(given);
  if (alwaysFails(node)) cursor.fail(`the original reads a field that a ${cursor.around.kind.kind} does not have`);
  else if (node.kind !== 'conditional') each(node);
  else
    cursor.branch(
      cursor.test(node.condition),
      () => choose(node.then, cursor, each),
      () => choose(node.otherwise, cursor, each),
    );
}

/** The members of `Object.spec{…}` or of a map literal. A key that is no constant stays CEL. */
export function membersOf(node: Expr): (readonly [string | Expr, Expr])[] | undefined {
  if (node.kind !== 'struct' && node.kind !== 'map') return undefined;
  if ((node.kind === 'struct' ? node.fields : node.entries).some(({ optional }) => optional))
    throw new Untranslatable(`${brief(node)} has an optional member`, 'write it with `?:`, and import it again');
  return node.kind === 'struct'
    ? node.fields.map(({ name, value }) => [name, value])
    : node.entries.map(({ key, value }) => [textOf(key) ?? key, value]);
}

const buildsValues = (node: Expr): boolean =>
  [...nodesOf(node)].some((one) => one.kind === 'struct' || (one.kind === 'map' && one.entries.length > 0));

export function valueCode(given: Expr, shape: Shape, cursor: StepCursor): TypeScriptCode {
  const node = withoutDyn(given);
  const members = membersOf(node);
  if (members) {
    const shapeOf = (key: string): Shape =>
      shape.kind === 'map'
        ? shape.values
        : ((shape.kind === 'object' ? shape.fields.get(key)?.shape : undefined) ?? ANY);
    return record(
      members.map(([key, value]) => {
        if (typeof key !== 'string') throw new Untranslatable('a key inside a new value depends on the request');
        return [key, valueCode(value, shapeOf(key), cursor)];
      }),
    );
  }
  // The server reads a quantity from a number too.
  if (node.kind === 'literal' && node.type === 'int' && shape.kind === 'string' && shape.format === 'quantity')
    return data(String(node.value));
  const parts = (list: Expr): TypeScriptCode[] => {
    const inner = withoutDyn(list);
    if (inner.kind === 'binary' && inner.operator === '+') return [inner.left, inner.right].flatMap(parts);
    if (inner.kind !== 'list' || inner.elements.some(({ optional }) => optional))
      return [prefixed('...', inner === node ? cursor.code(inner) : valueCode(inner, shape, cursor))];
    return inner.elements.map(({ value }) => valueCode(value, shape.kind === 'list' ? shape.items : ANY, cursor));
  };
  if (node.kind === 'list' || (node.kind === 'binary' && node.operator === '+' && shape.kind === 'list'))
    return array(parts(node));
  if (node.kind !== 'conditional' || !buildsValues(node)) return cursor.code(node);
  const test = cursor.test(node.condition);
  return conditional(
    codeOfTest(test),
    cursor.arm(test, () => valueCode(node.then, shape, cursor)),
    cursor.arm(not(test), () => valueCode(node.otherwise, shape, cursor)),
  );
}
