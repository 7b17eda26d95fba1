/** Which keys of a map are known by name when the policy is built. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { isNullish } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { entriesOf } from '../lower/objects.js';
import { isKnown, item, leavesOf, sequence, type ArrayPart, type JsValue } from '../lower/value.js';
import { eachWrite, writesWithin } from './log.js';
import { partIn } from './part.js';
import { isSamePlace, type Place } from './place.js';
import { writesSoFar } from './session.js';

export interface NamedKeys {
  /** The keys that the step has given, changed, or edited something under. */
  readonly names: readonly string[];
  /** Whether the map can have any other key. */
  readonly hasOthers: boolean;
}

/** @param beside A part of the request's object whose untouched keys do not count as others. */
export function namedKeysOf(cx: Lowering, map: JsValue, beside?: Place): NamedKeys {
  const names = new Set<string>();
  let hasOthers = false;
  const add = (key: Expr): void => {
    const name = ir.textOf(key);
    if (name === undefined) hasOthers = true;
    else names.add(name);
  };
  const visit = (value: JsValue): void => {
    for (const leaf of leavesOf(cx.map(value, (each) => each))) {
      const part = partIn(leaf);
      if (part?.family === 'map') {
        if (part.original) {
          hasOthers ||= !beside || !isSamePlace(part.place, beside);
          for (const { place } of eachWrite(writesWithin(writesSoFar(cx), part.place))) {
            const step = place.steps[part.place.steps.length];
            if (step) add(step.key);
          }
        } else visit(part.source.initial);
        for (const { key } of eachWrite(part.writes(cx))) add(key!);
      } else if (leaf.kind === 'record') {
        for (const layer of leaf.layers) {
          for (const name of 'fields' in layer ? layer.fields.keys() : layer.without) names.add(name);
          if ('spread' in layer) visit(layer.spread);
        }
      } else if (isKnown(leaf)) for (const name of Object.keys(leaf.value ?? {})) names.add(name);
      else if (!isNullish(leaf) && leaf.kind !== 'never') hasOthers = true;
    }
  };
  visit(map);
  return { names: [...names], hasOthers };
}

/** An element for each entry, which `unpaired` takes apart. */
export function pairsOfMap(cx: Lowering, map: JsValue): readonly ArrayPart[] {
  return entriesOf(cx, map, (key, value) => sequence([item(key), item(value)]));
}
