/** A map or a list that a step can edit: a part of the request's object, or one that the step has made. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { ANY, fieldOf, isOnly, itemsOf, listOf, mapOf, mayBe, variantsOf, type IrType } from '../ir/type.js';
import { lengthOf } from '../lower/consumers.js';
import { strictlyEqual } from '../lower/equality.js';
import { familiesOf, isOfFamily, orElse, whenOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { isInt, orderedTerms } from '../lower/numbers.js';
import type { ObjectPart, PartValue } from '../lower/object-part.js';
import { entriesOf, hasKey, readKey } from '../lower/objects.js';
import { indexedParts, partsOf, partsWhen } from '../lower/sequences.js';
import { requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import {
  is,
  isKnown,
  item,
  known,
  leavesOf,
  sequence,
  term,
  UNDEFINED,
  type ArrayPart,
  type CelTerm,
  type JsValue,
  type LeafValue,
} from '../lower/value.js';
import { adopted, adoptedParts, emptyFamilyOf } from './adoption.js';
import { jsonOf } from './json.js';
import { ABSENT, eachWrite, substitutedWrites, writesOfKey, writesTo, type Write, type Writes } from './log.js';
import { isSamePlace, placeBelow, sameStep, type Place } from './place.js';
import { currentElements, currentPairs, currentValue, keyValueOf, type InitialMap } from './reading.js';
import { editRefusals } from './refusal.js';
import { noteRead, record, sessionOf, watchedCopy, writesSoFar } from './session.js';
import { substitutedExpr, substitutedPlace, substitutedValue, type Substitution } from './substitution.js';
import { sliced } from '../lower/slices.js';

export type PartFamily = ObjectPart['family'];

export interface PartSource {
  readonly family: PartFamily;
  readonly place: Place;
  /** What it held at first. For a part of the request's object, that is the CEL which reads it. */
  readonly initial: JsValue;
  /** Where this is false, the request's object lacks the part, and the step has created it empty. */
  readonly wasThere: Expr;
  /** Set for a captured constant, which must not be changed. */
  readonly isShared?: boolean;
  /** Set for a copy: the writes that had been made when it was taken. */
  readonly writes?: Writes;
}

/** `value` was read from the request's object at `place`. Where it is a map or a list, it becomes a reference. */
export function asPart(cx: Lowering, place: Place, value: JsValue): JsValue {
  const orPart = (leaf: LeafValue, [family, ...others]: readonly PartFamily[]): JsValue =>
    family && leaf.kind === 'term'
      ? whenOf(
          cx,
          leaf,
          [family],
          (initial) => new EditablePart({ family, place, initial, wasThere: ir.TRUE }).value,
          (rest) => orPart(rest, others),
        )
      : leaf;
  return cx.map(value, (leaf) => orPart(leaf, ['map', 'list']));
}

export function partIn(value: JsValue): EditablePart | undefined {
  return value.kind === 'part' ? (value.part as EditablePart) : undefined;
}

export class EditablePart implements ObjectPart {
  readonly family: PartFamily;
  readonly place: Place;
  readonly value: PartValue = { kind: 'part', part: this };

  constructor(readonly source: PartSource) {
    ({ family: this.family, place: this.place } = source);
  }

  /** The CEL that reads it from the request's object, unless the step made it. */
  get original(): CelTerm | undefined {
    return this.place.root === 0 ? (this.source.initial as CelTerm) : undefined;
  }

  substituted(by: Substitution): EditablePart {
    const { place, initial, wasThere, writes } = this.source;
    return new EditablePart({
      ...this.source,
      place: substitutedPlace(place, by),
      initial: substitutedValue(initial, by),
      wasThere: substitutedExpr(wasThere, by.names),
      writes: writes && substitutedWrites(writes, by),
    });
  }

  /** The writes to it. With `key`, the caller will look at that key alone. */
  writes(cx: Lowering, key?: Expr): Writes {
    if (this.source.writes) return this.source.writes;
    noteRead(cx, { place: this.place, key });
    return writesTo(writesSoFar(cx), this.place);
  }

  read(cx: Lowering, key: LeafValue): JsValue {
    return cx.map(this.valueAt(cx, keyExprOf(cx, key)), (leaf) => (is(leaf, ABSENT.value) ? UNDEFINED : leaf));
  }

  has(cx: Lowering, key: LeafValue): Expr {
    return cx.test(this.valueAt(cx, keyExprOf(cx, key)), (leaf) => ir.bool(!is(leaf, ABSENT.value)));
  }

  pairs(cx: Lowering): readonly ArrayPart[] {
    return currentPairs(cx, this.initialMap(cx), this.writes(cx), (key) => keyExprOf(cx, key));
  }

  copy(cx: Lowering): JsValue {
    if (this.family === 'list') return sequence(this.elements(cx));
    return new EditablePart({ ...this.source, writes: this.writes(cx) }).value;
  }

  elements(cx: Lowering): readonly ArrayPart[] {
    return currentElements(cx, this.initialElements(cx), this.writes(cx));
  }

  term(cx: Lowering): CelTerm {
    noteRead(cx, { place: this.place, isDeep: true });
    const expr = jsonOf(cx, this.value);
    const isUnedited = this.original?.expr === expr;
    return term(expr, watchedCopy(cx, this.place, isUnedited ? this.original.type : this.looseType()));
  }

  set(cx: Lowering, key: JsValue, given: JsValue, isFill = false): JsValue {
    if (this.family === 'list') return cx.use(key, (position) => this.setElement(cx, position, adopted(cx, given)));
    return cx.use(textOf(cx, key), (name) => {
      const keyExpr = keyExprOf(cx, name);
      const store = (value: JsValue): JsValue => {
        if (value.kind !== 'never') this.write(cx, { does: 'set', key: keyExpr, value, isFill });
        return value;
      };
      const isContainer = (leaf: LeafValue): boolean => leaf.kind === 'part' || emptyFamilyOf(cx, leaf) !== undefined;
      if (!leavesOf(given).some(isContainer)) return store(adopted(cx, given));
      // `a.b = a.b ?? {}` means `a.b ??= {}`, and gets the same CEL.
      return cx.map(given, (leaf) => {
        if (!this.mayCreate(cx, keyExpr)) return store(adopted(cx, leaf));
        const place = partIn(leaf)?.place;
        if (place && isSamePlace(place, placeBelow(this.place, { key: keyExpr }))) return leaf;
        const isAbsent = cx.facts.decide(this.isThere(cx, keyExpr, false)) === false;
        return (isAbsent && this.create(cx, keyExpr, leaf)) || store(adopted(cx, leaf));
      });
    });
  }

  setIfAbsent(cx: Lowering, key: JsValue, empty: () => JsValue): JsValue {
    const created =
      this.family === 'map' && isKnown(key) && this.mayCreate(cx, keyExprOf(cx, key))
        ? this.create(cx, keyExprOf(cx, key), empty())
        : undefined;
    return created ?? orElse(cx, readMember(cx, this.value, key), () => this.set(cx, key, empty()));
  }

  fill(cx: Lowering, key: JsValue, value: () => JsValue): JsValue {
    const { reads } = sessionOf(cx);
    const start = reads.length;
    const old = readMember(cx, this.value, key);
    reads.push(...reads.splice(start).map((read) => ({ ...read, isFill: true })));
    return orElse(cx, old, () => this.set(cx, key, value(), true));
  }

  delete(cx: Lowering, key: JsValue): JsValue {
    if (this.family === 'list') cx.refuse(editRefusals.arrayMember());
    return cx.map(this.set(cx, key, ABSENT), () => known(true));
  }

  push(cx: Lowering, elements: readonly ArrayPart[]): void {
    this.write(cx, { does: 'push', value: sequence(adoptedParts(cx, elements)) });
  }

  setElements(cx: Lowering, elements: readonly ArrayPart[]): void {
    this.write(cx, { does: 'elements', value: sequence(adoptedParts(cx, elements)) });
  }

  private write(cx: Lowering, write: Pick<Write, 'does' | 'key' | 'value' | 'isFill'>): void {
    if (this.source.isShared) cx.refuse(editRefusals.shared());
    record(cx, { ...write, place: this.place });
  }

  private setElement(cx: Lowering, position: LeafValue, value: JsValue): JsValue {
    if (is(position, 'length')) return this.shorten(cx, value);
    if (familiesOf(position).join() !== 'number') cx.refuse(editRefusals.arrayMember());
    const elements = this.elements(cx);
    const [index, length] = [requireTerm(cx, position), requireTerm(cx, lengthOf(cx, elements))];
    if (!isInt(index)) cx.refuse(editRefusals.arrayMember());
    const replace = (): JsValue => {
      const replaced = indexedParts(cx, elements, 'assigning to an element', (element, at) => [
        item(
          cx.branch(
            strictlyEqual(cx, at, position),
            () => value,
            () => element,
          ),
        ),
      ]);
      this.setElements(cx, replaced);
      return value;
    };
    const append = (): JsValue => {
      this.push(cx, [item(value)]);
      return value;
    };
    // Past the end, JavaScript would leave holes, which no Kubernetes object can have.
    const appendOrFail = (): JsValue =>
      is(position, 0) ? append() : cx.branch(strictlyEqual(cx, length, position), append, () => cx.raise());
    const isNegative = orderedTerms(index, '<', requireTerm(cx, known(0)));
    return cx.branch(
      isNegative,
      () => value,
      () => cx.branch(orderedTerms(length, '>', index), replace, appendOrFail),
    );
  }

  private shorten(cx: Lowering, length: JsValue): JsValue {
    if (!isKnown(length) || !Number.isSafeInteger(length.value) || Number(length.value) < 0)
      return cx.refuse(editRefusals.arrayMember());
    const cut = (): JsValue => {
      this.setElements(cx, is(length, 0) ? [] : partsOf(cx, sliced(cx, this.value, known(0), length)));
      return length;
    };
    if (is(length, 0)) return cut();
    const now = requireTerm(cx, lengthOf(cx, this.elements(cx)));
    return cx.branch(orderedTerms(now, '>=', requireTerm(cx, length)), cut, () => cx.raise());
  }

  /** Whether `key` still holds what the request gave it, or an empty part that stands in for that. */
  private mayCreate(cx: Lowering, key: Expr): boolean {
    if (!this.original) return false;
    const writes = writesOfKey(writesTo(writesSoFar(cx), this.place), key);
    return eachWrite(writes).every(({ does }) => does === 'create');
  }

  /**
   * Gives `key` an empty map or list unless it has a value. The new part takes the identity of the one that the request
   * lacks, so that all later code has one part to deal with, and not two cases.
   */
  private create(cx: Lowering, key: Expr, empty: JsValue): JsValue | undefined {
    const child = this.creatable(cx, key);
    if (!child || child.family !== emptyFamilyOf(cx, empty)) return undefined;
    noteRead(cx, { place: this.place, key, isCreation: true });
    const isCreated = writesOfKey(writesTo(writesSoFar(cx), this.place), key).some(({ kind }) => kind === 'write');
    if (!isCreated && cx.facts.decide(child.source.wasThere) !== true)
      this.write(cx, { does: 'create', key, value: UNDEFINED });
    return child.value;
  }

  /** The part at `key`, if the schema says whether it is a map or a list. */
  creatable(cx: Lowering, key: Expr): EditablePart | undefined {
    const name = ir.textOf(key);
    const map = this.original && cx.map(this.original, (narrowed) => narrowed);
    if (name === undefined || map?.kind !== 'term') return undefined;
    const { type } = fieldOf(map.type, name);
    const family = (['map', 'list'] as const).find((each) => mayBe(type, each) && isOnly(type, each, 'null'));
    if (!family) return undefined;
    const initial = term(ir.member(map.expr, key), variantsOf(type, family));
    const place = placeBelow(this.place, { key });
    return new EditablePart({ family, place, initial, wasThere: this.isThere(cx, key, false) });
  }

  /** What the request's object has at `key` of this map. */
  originalAt(cx: Lowering, key: Expr): JsValue {
    return cx.branch(
      this.source.wasThere,
      () => readKey(cx, this.source.initial, keyValueOf(key)),
      () => UNDEFINED,
    );
  }

  /** The test that the request's object has `key` in this map. */
  isThere(cx: Lowering, key: Expr, countsNull: boolean): Expr {
    const absent = countsNull ? (['undefined'] as const) : (['undefined', 'null'] as const);
    return ir.not(isOfFamily(cx, this.originalAt(cx, key), ...absent));
  }

  private valueAt(cx: Lowering, key: Expr): JsValue {
    const own = this.source.writes ?? writesTo(writesSoFar(cx), this.place);
    const isCreated = writesOfKey(own, key).some((entry) => entry.kind === 'write' && entry.does === 'create');
    if (!this.source.writes) noteRead(cx, { place: this.place, key, isCreation: isCreated });
    return currentValue(cx, this.initialMap(cx), own, key);
  }

  private initialMap(cx: Lowering): InitialMap {
    const { initial, wasThere } = this.source;
    const ofOriginal = (key: Expr): JsValue =>
      asPart(
        cx,
        placeBelow(this.place, { key }),
        cx.map(this.originalAt(cx, key), (leaf) => (is(leaf, undefined) ? ABSENT : leaf)),
      );
    const valueAt: InitialMap['valueAt'] = (key, created) => {
      if (!this.original) {
        const name = keyValueOf(key);
        return cx.branch(
          hasKey(cx, initial, name, 'own'),
          () => readKey(cx, initial, name),
          () => ABSENT,
        );
      }
      // A computed key may be any of those that were created.
      const names = ir.booleanOf(created) === false ? [] : this.createdNames(cx, key);
      return names.reduceRight(
        (otherwise, name) => () => {
          const child = this.creatable(cx, name)!;
          const holds = ir.and(sameStep({ key }, { key: name }), anyOf(cx, child.source.wasThere, created));
          return cx.branch(holds, () => child.value, otherwise);
        },
        () => ofOriginal(key),
      )();
    };
    return { valueAt, keys: () => partsWhen(cx, wasThere, () => entriesOf(cx, initial, (key) => key)) };
  }

  private createdNames(cx: Lowering, key: Expr): Expr[] {
    if (key.kind === 'literal') return [key];
    const writes = eachWrite(this.source.writes ?? writesTo(writesSoFar(cx), this.place));
    return writes.flatMap((write) => (write.does === 'create' ? [write.key!] : []));
  }

  private initialElements(cx: Lowering): readonly ArrayPart[] {
    const range = this.original;
    if (!range) return partsOf(cx, this.source.initial);
    const body = (element: CelTerm, index?: CelTerm): ArrayPart[] => [
      item(asPart(cx, placeBelow(this.place, { key: index!.expr, element: element.expr }), element)),
    ];
    return partsWhen(cx, this.source.wasThere, () => [{ kind: 'each', range, indexed: true, body }]);
  }

  /** After an edit, a field that the schema requires may be gone. */
  private looseType(): IrType {
    if (this.family === 'map') return mapOf(() => ANY);
    const items = this.original && itemsOf(this.original.type);
    return listOf(() => (items && !mayBe(items, 'map', 'list') ? items : ANY));
  }
}

function keyExprOf(cx: Lowering, key: JsValue): Expr {
  return isKnown(key) ? ir.text(String(key.value)) : requireTerm(cx, key).expr;
}

/** `a || b`, which is plain `true` if `b` holds whenever `a` does not. */
function anyOf(cx: Lowering, a: Expr, b: Expr): Expr {
  return cx.facts.assume(a, false).decide(b) ? ir.TRUE : ir.or(a, b);
}
