/** `array[2] = value`, for an array that a variable owns. */
import { lengthOf } from './consumers.js';
import { truthy } from './kinds.js';
import type { Lowering } from './lowering.js';
import { ordered } from './numbers.js';
import { refusals } from './refusal.js';
import { arrayOfParts, itemsIn, partsOf } from './sequences.js';
import { sliced } from './slices.js';
import { isKnown, item, known, UNDEFINED, type ArrayPart, type JsValue } from './value.js';

/** The array with `value` at `index`. At the index just past its end, that adds an element. */
export function withElement(cx: Lowering, array: JsValue, index: JsValue, value: JsValue): JsValue {
  const at = isKnown(index) ? index.value : undefined;
  if (typeof at !== 'number' || !Number.isInteger(at) || at < 0) {
    return cx.refuse(
      refusals.unsupported(
        'assigning to an element at anything but a constant position',
        'add elements with `push`, or make a new array with `map`',
      ),
    );
  }
  const parts = partsOf(cx, array);
  if (itemsIn(parts.slice(0, at + 1)) && parts.length >= at) return arrayOfParts(parts.toSpliced(at, 1, item(value)));

  const stretch = (from: number, to: JsValue): readonly ArrayPart[] => partsOf(cx, sliced(cx, array, known(from), to));
  const replaced = (): JsValue => arrayOfParts([...stretch(0, known(at)), item(value), ...stretch(at + 1, UNDEFINED)]);
  if (itemsIn(parts.slice(0, at)) && parts.length >= at) return replaced();
  // Further past the end, JavaScript leaves holes, which `every` skips and `includes` finds. CEL has no such thing.
  return cx.branch(truthy(cx, ordered(cx, lengthOf(cx, parts), '<', known(at))), () => cx.refuse(holes(at)), replaced);
}

function holes(at: number): ReturnType<typeof refusals.unsupported> {
  return refusals.unsupported(
    `assigning to element ${at} of an array that may be too short for it`,
    `put the assignment under \`if (array.length > ${at})\`, or add elements with \`push\`; for totals in a loop, use a variable for each`,
  );
}
