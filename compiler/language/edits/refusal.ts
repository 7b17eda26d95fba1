/** The reasons for which an edit of the object is refused, with what to write instead. */
import type { Refusal } from '../lower/refusal.js';

const inexact = (message: string, help: string): Refusal => ({ id: 'edit', message, help });

export const editRefusals = {
  shared: (): Refusal =>
    inexact(
      'this changes a constant that every request shares',
      'store a copy: `structuredClone(DEFAULTS)`, or `{ ...DEFAULTS }` for the top level alone',
    ),
  notJson: (what: string, help = 'store plain data: text, numbers, booleans, arrays and objects'): Refusal =>
    inexact(`the object is JSON, which cannot hold ${what}`, help),
  holdsItself: (): Refusal =>
    editRefusals.notJson('a part that contains itself', 'store a copy: `{ ...part }` or `[...list]`'),
  dependentPasses: (): Refusal =>
    inexact(
      'one pass of this loop reads what another may have written, and a CEL loop carries nothing from one element to the next',
      'make a missing map with `??= {}`, read before the loop (`const before = { ...labels }`), or add all at once: `list.push(...wanted.filter((w) => !list.some((x) => x.name === w.name)))`',
    ),
  rewrittenInLoop: (): Refusal =>
    inexact(
      'each pass of this loop rebuilds the same array',
      'rebuild it once, outside the loop: `spec.list = spec.list.filter((x) => !unwanted.includes(x.name))`',
    ),
  changesItsRange: (): Refusal =>
    inexact(
      'this loop changes the array that it goes through',
      'loop over a copy (`[...list]`), or assign the result of `filter` or `map`',
    ),
  mapOrder: (): Refusal =>
    inexact(
      "the result depends on the order of a map's keys, which the API server picks at random",
      'loop over an array, or over constant keys: `for (const key of ["a", "b"])`',
    ),
  arrayMember: (): Refusal =>
    inexact('of an array, only the elements can be changed', 'assign the result of `filter` or `slice`'),
  inCallback: (): Refusal =>
    inexact(
      'this edits the object in a callback that may not run for every element',
      'edit in `for…of`, `forEach` or `map`, or pick the element with `find` and edit that',
    ),
  inTry: (): Refusal =>
    inexact(
      'an edit inside `try` may or may not be made before an error',
      'test for the error first, and leave `try` out',
    ),
  staleCopy: (): Refusal =>
    inexact(
      'this was taken from the object in a way that CEL can only copy, and the object has been edited since',
      'read it again after the edit, or pick it with `find`, `filter` or `for…of`',
    ),
};
