/**
 * In a mutation, each map and list inside `object` can be edited, and can have several names. So it is held as a
 * reference, and what it holds is looked up at each use. `edits/` implements this, and nothing in `lower/` imports it.
 */
import type { Expr } from '#cel';
import type { Lowering } from './lowering.js';
import type { ArrayPart, CelTerm, JsValue, LeafValue } from './value.js';

export interface PartValue {
  readonly kind: 'part';
  readonly part: ObjectPart;
}

export interface ObjectPart {
  readonly family: 'list' | 'map';

  /** Of a map. A key is a string. */
  read(cx: Lowering, key: LeafValue): JsValue;
  has(cx: Lowering, key: LeafValue): Expr;
  /** Each key with its value, as `paired` joins them. */
  pairs(cx: Lowering): readonly ArrayPart[];
  /** What a spread copies: the map as it is now, whatever is done to it later. */
  copy(cx: Lowering): JsValue;

  /** Of a list. */
  elements(cx: Lowering): readonly ArrayPart[];

  /** All that it holds now, as one CEL value. */
  term(cx: Lowering): CelTerm | undefined;

  /** `target[key] = value`, which gives the value. */
  set(cx: Lowering, key: JsValue, value: JsValue): JsValue;
  /** `target[key] ??= empty()`, where that gives a new `{}` or `[]`. */
  setIfAbsent(cx: Lowering, key: JsValue, empty: () => JsValue): JsValue;
  /** `target[key] ??= value()`, where nothing uses the result. */
  fill(cx: Lowering, key: JsValue, value: () => JsValue): JsValue;
  delete(cx: Lowering, key: JsValue): JsValue;
  push(cx: Lowering, elements: readonly ArrayPart[]): void;
  setElements(cx: Lowering, elements: readonly ArrayPart[]): void;
}
