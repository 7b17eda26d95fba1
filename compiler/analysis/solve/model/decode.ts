/** From a model back to JSON. */
import { cloneJson, setOwn, type Json, type JsonObject } from '#base';
import { double, int } from '#cel';
import type { SymbolicMap, SymbolicItem, SymbolicValue } from '../cel/value.js';
import type { Model } from '../logic/satisfy.js';
import { exampleOf, unreadFields } from './examples.js';
import { InputList, InputMap } from './input.js';

/** Undefined where the value is absent. It is an input, or a record of inputs. */
export function decode(value: SymbolicValue, model: Model): Json | undefined {
  const form = value.find(({ when }) => model(when));
  if (form === undefined) return undefined;
  if (form.kind === 'map') return decodeMap(form.map, model);
  if (form.kind === 'list' && form.list instanceof InputList) {
    const { slots, shape, place } = form.list;
    return slots
      ? slots.flatMap((slot) => copiesOf(slot, model))
      : exampleOf(shape, place.path, place.builtin?.isNeverEmpty || undefined);
  }
  if (!('term' in form)) return null;
  const known = model(form.term);
  return typeof known === 'bigint' ? int(known) : typeof known === 'number' ? double(known) : known;
}

function copiesOf({ when, value, repeats }: SymbolicItem, model: Model): Json[] {
  if (!model(when)) return [];
  const item = decode(value, model)!;
  return Array.from({ length: 1 + Number(repeats ? model(repeats) : 0) }, () => cloneJson(item));
}

function decodeMap(map: SymbolicMap, model: Model): JsonObject {
  const input = map instanceof InputMap ? map : undefined;
  const names = new Set(input ? [...(input.place.given?.keys() ?? []), ...input.members.keys()] : map.names('read'));
  const object: JsonObject = {};
  for (const name of names) {
    const member = decode(input?.members.get(name) ?? map.get(name), model);
    if (member !== undefined) setOwn(object, name, member);
  }
  for (const slot of input?.slots ?? []) {
    const key = decode(slot.key, model) as string;
    copiesOf(slot, model).forEach((copy, i) => setOwn(object, i === 0 ? key : `${key}-${i + 1}`, copy));
  }
  if (input === undefined) return object;
  const { shape, place } = input;
  if (shape.kind === 'map' && place.builtin?.isNeverEmpty && Object.keys(object).length === 0)
    return exampleOf(shape, place.path, true) as JsonObject;
  return { ...object, ...unreadFields(shape, place.path, (name) => names.has(name)) };
}
