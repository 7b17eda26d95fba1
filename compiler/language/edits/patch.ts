/** Writes a step's changes as the CEL of a `list(JSONPatch)`. */
import { nodesOf, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { inPlaceOf, loopVariable, noted, partOfOrigin, same } from '../ir/node.js';
import type { Changes, PatchOperation } from './changes.js';
import { joinedLists, listFor, mapOfLoop } from './json.js';
import type { PlaceStep } from './place.js';
import { thrownAs } from '../optimise/throws.js';

const NOTHING = ir.list([]);
/** It is never the result, and only gives an expression its type. */
const ANY_PATCH = ir.list([{ kind: 'struct', typeName: 'JSONPatch', fields: [] }]);

/** @param hasFlatten Whether the target's CEL can flatten a list of lists. */
export function patchOf(changes: Changes, hasFlatten: boolean): Expr {
  const inner = (some: Changes): Expr => patchOf(some, hasFlatten);
  return joinedLists(
    changes.flatMap((change) => {
      if (change.kind === 'operation') return [ir.list([structOf(change, pathOf(change.path), change.value)])];
      if (change.kind === 'either') return [ir.conditional(change.test, inner(change.then), inner(change.otherwise))];
      return chainsOf([change]).map((chain) => listOfChain(chain, hasFlatten));
    }),
  );
}

/** One operation, with the tests and loops around it, outermost first. */
interface Chain {
  readonly around: readonly (Expr | ir.Loop)[];
  readonly operation: PatchOperation;
}

/** A CEL loop gives one value for each element. So each operation in a loop gets a loop of its own. */
function chainsOf(changes: Changes): Chain[] {
  const inside = (frame: Expr | ir.Loop, some: Changes): Chain[] =>
    chainsOf(some).map(({ around, operation }) => ({ around: [frame, ...around], operation }));
  return changes.flatMap((change) => {
    if (change.kind === 'operation') return [{ around: [], operation: change }];
    if (change.kind === 'loop') return inside(change.loop, change.body);
    return [...inside(change.test, change.then), ...inside(ir.not(change.test), change.otherwise)];
  });
}

function listOfChain({ around, operation }: Chain, hasFlatten: boolean): Expr {
  const levels: { loop: ir.Loop; test: Expr }[] = [];
  for (const frame of around) {
    if (!('kind' in frame)) levels.push({ loop: frame, test: ir.TRUE });
    else levels.at(-1)!.test = ir.and(levels.at(-1)!.test, frame);
  }
  const path = pathOf(operation.path);
  if (levels.length === 1 || hasFlatten) {
    const { loop, test } = levels.at(-1)!;
    return levels
      .slice(0, -1)
      .reduceRight(
        (inner, outer) => ir.method(listFor(outer.loop, inner, outer.test), 'flatten'),
        listFor(loop, structOf(operation, path, operation.value), test),
      );
  }
  // The operations of nested loops are gathered in a map from path to value, since maps can be joined.
  const byPath = levels.reduceRight(
    (inner, { loop, test }) => mapOfLoop(loop, ir.conditional(test, inner, ir.map([]))),
    ir.map([[path, operation.value ?? ir.TRUE]]),
  );
  const [key, value] = [loopVariable(0), loopVariable(1)];
  const struct = structOf(operation, ir.identifier(key), operation.value && ir.identifier(value));
  const loop: ir.Loop = { range: byPath, variables: operation.value ? [key, value] : [key], hints: ['path', 'value'] };
  return listFor(loop, struct, ir.TRUE);
}

function structOf({ op, origin }: Pick<PatchOperation, 'op' | 'origin'>, path: Expr, value?: Expr): Expr {
  const fields = Object.entries({ op: ir.text(op), path, ...(value && { value }) });
  return noted(
    {
      kind: 'struct',
      typeName: 'JSONPatch',
      fields: fields.map(([name, each]) => ({ name, value: each, optional: false })),
    },
    { origin: partOfOrigin(origin) },
  );
}

/** A JSON Pointer, such as `'/spec/containers/' + string(i) + '/image'`. */
function pathOf(steps: readonly PlaceStep[]): Expr {
  const pieces: Expr[] = [];
  let text = '';
  for (const { key, element } of steps) {
    const constant = ir.intOf(key) ?? ir.textOf(key)?.replaceAll('~', '~0').replaceAll('/', '~1');
    text += `/${constant ?? ''}`;
    if (constant !== undefined) continue;
    pieces.push(
      ir.text(text),
      element ? ir.call('string', key) : ir.method(ir.identifier('jsonpatch'), 'escapeKey', key),
    );
    text = '';
  }
  return [...pieces, ...(text ? [ir.text(text)] : [])].reduce((all, next) => ir.binary(all, '+', next));
}

/** Simplifying a loop's test can show that no element passes it. */
function withoutIdleLoops(patch: Expr): Expr {
  if (patch.kind === 'comprehension') return patch.filter && ir.booleanOf(patch.filter) === false ? NOTHING : patch;
  if (patch.kind === 'binary') return inPlaceOf(patch, joinedLists([patch.left, patch.right].map(withoutIdleLoops)));
  if (patch.kind !== 'conditional') return patch;
  const [then, otherwise] = [withoutIdleLoops(patch.then), withoutIdleLoops(patch.otherwise)];
  const isIdle = same(then, NOTHING) && same(otherwise, NOTHING);
  // The test may be there to fail, so it stays.
  return isIdle ? patch : { ...patch, then, otherwise };
}

/** The server refuses a bare `[]`, whose type it cannot tell. */
export function withPatchType(given: Expr): Expr {
  const patch = withoutIdleLoops(given);
  if (!same(patch, NOTHING)) return patch;
  return { kind: 'conditional', condition: ir.FALSE, then: ANY_PATCH, otherwise: NOTHING };
}

/** `patch`, which fails where `throws` holds. */
export function failingPatch(patch: Expr, throws: Expr): Expr {
  return ir.conditional(throws, thrownAs(ANY_PATCH), patch);
}

export function keysReadBy(patch: Expr): string[] {
  return nodesOf(patch).flatMap((node) => ('field' in node ? node.field : (ir.textOf(node) ?? [])));
}

/** The keys that a patch's paths end in. Any other text that starts with a slash adds one too, which does no harm. */
export function keysSetBy(patch: Expr): string[] {
  const paths = nodesOf(patch)
    .flatMap((node) => ir.textOf(node) ?? [])
    .filter((text) => text.startsWith('/'));
  return paths.map((path) => path.split('/').at(-1)!.replaceAll('~1', '/').replaceAll('~0', '~'));
}
