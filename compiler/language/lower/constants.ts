/** Constants: the checks on a captured value, and the CEL literal for one. */
import { causeOf } from '#base';
import { hostName, isObject, isPlainRecord, oddityOf } from '#language/load';
import { ANY_DOUBLE, BOOL, DOUBLE, listOf, NULL, recordOf, STRING, union, type IrType } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { known, term, type CelTerm, type JsValue } from './value.js';
import { wrapperTerm } from './wrapper-values.js';
import * as ir from '../ir/build.js';

/** A captured value, read under `name`. */
export function captured(cx: Lowering, value: unknown, name: string): JsValue {
  const host = hostName(value);
  if (host !== undefined) return cx.refuse(refusals.io(host));
  if (isObject(value) && !cx.checkedCaptures.has(value)) {
    const oddity = oddityOf(value);
    if (oddity !== undefined) return cx.refuse(refusals.notPlainData(name, oddity));
    if (cx.captures.wasMutated(value)) return cx.refuse(refusals.changedCapture(name));
    cx.checkedCaptures.add(value);
  }
  return wrapperTerm(cx, value) ?? known(value);
}

/** Marks a constant that the author named, as opposed to one that only a branch of the function gives. */
export function asCaptured(value: JsValue): JsValue {
  return value.kind === 'known' ? { ...value, isCaptured: true } : value;
}

/** Runs a built-in on constants, now. If it throws, so does the function, wherever it gets to this point. */
export function foldedCall(cx: Lowering, run: () => unknown): JsValue {
  let result: unknown;
  try {
    result = run();
  } catch (thrown) {
    cx.constantFailure = causeOf(thrown);
    return cx.raise();
  }
  return captured(cx, result, 'a captured value');
}

export function numberTerm(value: number): CelTerm {
  if (Number.isSafeInteger(value)) return term(ir.int(value), [{ kind: 'int', least: value }]);
  return term(ir.double(value), Number.isFinite(value) ? DOUBLE : ANY_DOUBLE);
}

/** The CEL literal for a constant, if there is one. */
export function literalOf(cx: Lowering, value: unknown, holders: readonly unknown[] = []): CelTerm | undefined {
  if (value === null) return term(ir.NULL, NULL);
  if (typeof value === 'boolean') return term(ir.bool(value), BOOL);
  if (typeof value === 'number') return numberTerm(value);
  if (typeof value === 'string') {
    if (/\p{Surrogate}/u.test(value))
      cx.refuse(refusals.noValue('half of a surrogate pair', 'write the whole character'));
    return term(ir.text(value), STRING);
  }
  if (typeof value !== 'object' || holders.includes(value)) return undefined;
  const read = captured(cx, value, 'a captured value');
  if (read.kind === 'term') return read;
  const inner = (member: unknown): CelTerm | undefined => literalOf(cx, member, [...holders, value]);
  if (Array.isArray(value)) return listTerm(Array.from(value, inner));
  if (!isPlainRecord(value)) return undefined;
  return mapTerm(
    Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[key, inner(member)]])),
  );
}

export function listTerm(items: readonly (CelTerm | undefined)[]): CelTerm | undefined {
  if (!items.every((each) => each !== undefined)) return undefined;
  const type = (): IrType => items.reduce<IrType>((all, each) => union(all, each.type), []);
  return term(ir.list(items.map(({ expr }) => expr)), listOf(type));
}

export function mapTerm(entries: readonly (readonly [string, CelTerm | undefined])[]): CelTerm | undefined {
  if (!entries.every((entry): entry is [string, CelTerm] => entry[1] !== undefined)) return undefined;
  const fields = Object.fromEntries(entries.map(([key, { type }]) => [key, { type, required: true }]));
  const literal = ir.map(entries.map(([key, { expr }]) => [ir.text(key), expr]));
  return term(literal, entries.length === 0 ? EMPTY_MAP : recordOf(fields));
}

/** No key of it has a type, so `labels ?? {}` keeps the type of `labels`. */
const EMPTY_MAP: IrType = [{ kind: 'map', field: () => ({ type: [], required: false }), values: () => [] }];
