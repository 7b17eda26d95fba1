import * as ir from '../ir/build.js';
import { COUNT, itemsOf, mayBe } from '../ir/type.js';
import { lengthOf, someItem } from './consumers.js';
import { strictlyEqual } from './equality.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { itemsIn, partsOf, partsWhen } from './sequences.js';
import { termOf } from './terms.js';
import { item, sequence, term, type Value } from './value.js';
import { distinctCountOf } from '../ir/distinct.js';

/** `new Set(members).size` */
export function distinctCount(cx: Lowering, members: Value): Value {
  const parts = partsOf(cx, members);
  const items = itemsIn(parts);
  if (items) {
    const isRepeat = (value: Value, i: number): ReturnType<typeof someItem> =>
      someItem(cx, parts.slice(0, i), (earlier) => strictlyEqual(cx, earlier, value, 'a `Set`'));
    return lengthOf(
      cx,
      items.flatMap((value, i) => partsWhen(cx, ir.not(isRepeat(value, i)), () => [item(value)])),
    );
  }
  const list = termOf(cx, members.kind === 'set' ? sequence(parts) : members) ?? termOf(cx, sequence(parts));
  if (!list) {
    const help = 'give each element a default with `??`, and compare within each list in place of flattening them';
    return cx.refuse(refusals.noValue('a flattened array, or one that holds `undefined`', help));
  }
  if (mayBe(itemsOf(list.type), 'list', 'map', 'opaque')) cx.refuse(refusals.identity('a `Set`'));
  return term(distinctCountOf(mayBe(list.type, 'string') ? termOf(cx, sequence(parts))!.expr : list.expr), COUNT);
}
