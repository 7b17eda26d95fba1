/** Arrays, sets, maps and objects that a loop fills. See folds.ts. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { rewrite, same, substitute } from '../ir/node.js';
import { ANY, INT, isOnly, listOf, union, type IrType } from '../ir/type.js';
import { collectionOf, removals, valueOfCollection, withoutMembers, type GrowingCollection } from './collections.js';
import { someItem } from './consumers.js';
import { sameValueZero } from './equality.js';
import { sharedLength } from './joins.js';
import type { Lowering } from './lowering.js';
import { arrayOfParts, eachOf, flatMapParts, partsWhen } from './sequences.js';
import { termOf } from './terms.js';
import { known, leavesOf, paired, term, unpaired } from './value.js';
import type { ArrayPart, JsValue, TableValue } from './value.js';
import { readTable, valuesWithKey } from './tables.js';
import { type FoldRule, type Accumulator, stepsIn, supposing, widened } from './fold-steps.js';
import { addedIn, sumOfIntegers } from './number-folds.js';

/** An array, `Set`, `Map` or object that the loop adds to. */
export function growingFolds(
  cx: Lowering,
  accumulator: Accumulator<JsValue>,
  start: GrowingCollection,
  leaves: readonly JsValue[],
): [JsValue, FoldRule[]] {
  const isKeyed = start.kind === 'map' || start.kind === 'object';
  const samples = leaves.flatMap((leaf) => collectionOf(cx, leaf)?.parts ?? []);
  const typeOf = (pick: (element: JsValue) => JsValue): IrType => typeOfElements(cx, samples, pick);
  const list = ir.identifier(accumulator.name);
  const elements = isKeyed ? typeOf((pair) => unpaired(pair)[0]) : typeOf((element) => element);
  const values = isKeyed ? typeOf((pair) => unpaired(pair)[1]) : [];
  const range = term(
    list,
    listOf(() => elements),
  );
  const earlier: ArrayPart = isKeyed
    ? { kind: 'each', range, body: (key) => [paired(key, term(ir.member(list, key.expr), values))] }
    : eachOf(range);
  const held = { ...start, parts: [earlier] };
  const placeholder = valueOfCollection(held);
  const addedTo = (value: JsValue): readonly ArrayPart[] | undefined => {
    const grown = collectionOf(cx, value);
    return grown && sharedLength(held, grown) === 1 ? grown.parts.slice(1) : undefined;
  };
  const stepsTo = (after: JsValue): readonly ArrayPart[] | undefined =>
    stepsIn(cx, { ...accumulator, held: placeholder }, after, addedTo);
  const total = (steps: readonly ArrayPart[]): JsValue =>
    valueOfCollection({ ...start, parts: [...start.parts, ...steps] });
  const isThere = (element: JsValue): Expr =>
    someItem(cx, [eachOf(range)], (each) => sameValueZero(cx, each, element, 'a `Set`'));
  const unique: FoldRule = {
    stepsTo: (after) => {
      const steps = stepsTo(after);
      return steps && cx.attempt(() => withoutTestsForRepeats(cx, steps, isThere, start.kind === 'set'));
    },
    total: (steps) =>
      start.kind === 'set' ? total(steps) : cx.call(known(Array.from), [{ kind: 'set', members: arrayOfParts(steps) }]),
  };
  const mayBeUnique = start.kind === 'set' || (start.kind === 'array' && start.parts.length === 0);
  const mayBeTally = placeholder.kind === 'table' && start.parts.length === 0 && isOnly(values, 'int');
  const others = mayBeUnique ? [unique] : mayBeTally ? [tally(cx, placeholder, stepsTo)] : [];
  const removedIn = ([part, ...more]: readonly ArrayPart[]): readonly ArrayPart[] | undefined => {
    if (!part || more.length > 0) return undefined;
    if (part.kind !== 'either')
      return part === earlier ? [] : removals.get(part)?.origin === earlier ? removals.get(part)!.removed : undefined;
    const [then, otherwise] = [removedIn(part.then), removedIn(part.otherwise)];
    return then && otherwise && [{ ...part, then, otherwise }];
  };
  const shrinking: FoldRule = {
    stepsTo: (after) => removedIn(collectionOf(cx, after)?.parts ?? []),
    total: (steps) => valueOfCollection({ ...start, parts: withoutMembers(cx, start.parts, steps) }),
  };
  return [placeholder, [{ stepsTo, total }, ...others, ...(start.kind === 'set' ? [shrinking] : [])]];
}

/** `counts[key] = (counts[key] ?? 0) + n`, whose steps are pairs of a key and what is added for it. */
function tally(cx: Lowering, held: TableValue, entriesTo: FoldRule['stepsTo']): FoldRule {
  const total = ir.identifier(cx.freshName('tally'));
  const simplest = (root: Expr): Expr =>
    rewrite(root, (expr) => {
      if (same(expr, ir.conditional(ir.binary(total, '!=', ir.int(0)), total, ir.int(0)))) return total;
      return expr.kind === 'binary' && expr.operator === '+' && ir.intOf(expr.left) === 0 ? expr.right : expr;
    });
  const stepOf = (pair: JsValue): readonly ArrayPart[] => {
    const [key, value] = unpaired(pair);
    const [old, next] = [readTable(cx, held, key), termOf(cx, value)?.expr];
    if (!next || old.kind !== 'choice' || old.then.kind !== 'term') return [paired(key, held)];
    const { expr: soFar } = old.then;
    const onTotal = substitute(next, (expr) => (same(expr, soFar) ? total : undefined));
    const added = addedIn(simplest(supposing(onTotal, old.test, true)), (total as { name: string }).name);
    const isFromZero = added && same(added, simplest(supposing(onTotal, old.test, false)));
    // A step that is no addition is given the placeholder, so that this fold is not chosen.
    return [paired(key, isFromZero ? term(added, INT) : held)];
  };
  return {
    stepsTo: (after) => {
      const entries = entriesTo(after);
      return entries && flatMapParts(cx, entries, stepOf);
    },
    total: (steps) => {
      const valueFor = (key: JsValue): JsValue => sumOfIntegers(cx, valuesWithKey(cx, steps, key));
      const entries = flatMapParts(cx, steps, (pair) => [paired(unpaired(pair)[0], valueFor(unpaired(pair)[0]))]);
      return { ...held, entries, valueFor };
    },
  };
}

function typeOfElements(cx: Lowering, parts: readonly ArrayPart[], pick: (element: JsValue) => JsValue): IrType {
  const ofPart = (part: ArrayPart): IrType => {
    if (part.kind === 'either') return typeOfElements(cx, [...part.then, ...part.otherwise], pick);
    if (part.kind === 'each') return cx.loop(part, (...each) => typeOfElements(cx, part.body(...each), pick))[1];
    const types = leavesOf(pick(part.value)).map((leaf) =>
      leaf.kind === 'term' || leaf.kind === 'known' ? termOf(cx, leaf)?.type : undefined,
    );
    return union(...types.map((type) => type ?? []));
  };
  const type = cx.catching(() => union(...parts.map(ofPart))).result.map(widened);
  return type.length > 0 ? type : ANY;
}

/** The steps of `if (!seen.has(x)) seen.add(x)` without that test, since a `Set` makes it anyway. */
function withoutTestsForRepeats(
  cx: Lowering,
  steps: readonly ArrayPart[],
  isThere: (element: JsValue) => Expr,
  isSet: boolean,
): readonly ArrayPart[] | undefined {
  const visit = (parts: readonly ArrayPart[], path: Expr): ArrayPart[] | undefined => {
    const found = parts.map((part): readonly ArrayPart[] | undefined => {
      if (part.kind === 'each') return isSet ? [part] : undefined;
      if (part.kind === 'either') {
        const [then, otherwise] = [
          visit(part.then, ir.and(path, part.test)),
          visit(part.otherwise, ir.and(path, ir.not(part.test))),
        ];
        return then && otherwise && [...then, ...otherwise];
      }
      const repeat = isThere(part.value);
      if (!isSet && ir.booleanOf(supposing(path, repeat, true)) !== false) return undefined;
      return partsWhen(cx, supposing(path, repeat, false), () => [part]);
    });
    return found.every((each) => each !== undefined) ? found.flat() : undefined;
  };
  return visit(steps, ir.TRUE);
}
