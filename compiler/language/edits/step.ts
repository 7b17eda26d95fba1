/** Lowers a mutation's step: runs it on a reference to the object, and gives the JSON Patch of what it has changed. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { variantsOf } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { record, type CelTerm, type JsValue, type RecordValue } from '../lower/value.js';
import { changesOf } from './changes.js';
import { hasFlatten } from './json.js';
import { EditablePart } from './part.js';
import { patchOf } from './patch.js';
import { OBJECT_PLACE } from './place.js';
import { StepEdits } from './step-edits.js';

/** @param run Calls the step with a context, and gives what it returns. */
export function patchOfStep(cx: Lowering, context: JsValue, run: (context: JsValue) => JsValue): Expr {
  const members = (context as RecordValue).layers.flatMap((layer) => ('fields' in layer ? [...layer.fields] : []));
  const given = new Map(members).get('object') as CelTerm;
  const initial = { ...given, type: variantsOf(given.type, 'map') };
  const object = new EditablePart({ family: 'map', place: OBJECT_PLACE, initial, wasThere: ir.TRUE });
  cx.state = cx.state.withEdits(new StepEdits());
  // The server mutates nothing on DELETE, so there is always an object.
  return cx.assuming(ir.binary(given.expr, '!=', ir.NULL), () => {
    run(record([...members, ['object', object.value]]));
    return cx.catching(() => patchOf(changesOf(cx, object), hasFlatten(cx))).result;
  });
}
