import { isJsonObject, ownValue, withValueAt, type Json } from '#base';
import type { Field, Shape } from '#k8s/schema';
import type { Random } from './random.js';
import { EACH, type Read, type Reads, type ReadStep } from './reads.js';
import { memberOf, sampleOf, type ValueVariant } from './values.js';

/** One change to one of a request's inputs. */
export interface RequestEdit {
  readonly input: keyof Reads;
  readonly apply: (value: Json, random: Random) => Json;
}

interface Stop {
  readonly step: ReadStep;
  /** The shape of the list, map or object that holds this step's field. */
  readonly shape: Shape;
  readonly read: Read;
}

const FIXED_FIELDS: readonly ReadStep[] = ['apiVersion', 'kind'];
const DEEPEST_EDIT = 32;

/** The values to try in a field. `gentle` leaves out nonsense. */
export type VariantMaker = (field: Field, read: Read, gentle: boolean) => ValueVariant[];

/** One edit for each variant at each place that the policy reads. */
export function editsOf(input: keyof Reads, root: Shape, reads: Reads, variantsOf: VariantMaker): RequestEdit[] {
  const edits: RequestEdit[] = [];
  const visit = (shape: Shape, read: Read, way: readonly Stop[]): void => {
    for (const [step, child] of read.children) {
      const field = memberOf(shape, step);
      if (!field || (way.length === 0 && FIXED_FIELDS.includes(step)) || way.length > DEEPEST_EDIT) continue;
      const stops: Stop[] = [...way, { step, shape, read }];
      // Params are written by the cluster's admins, so they are not tried with nonsense.
      for (const variant of variantsOf(field, child, input === 'params')) {
        edits.push({ input, apply: (value, random) => edited(value, stops, variant, random) ?? null });
      }
      visit(field.shape, child, stops);
    }
  };
  visit(root, reads[input], []);
  return edits;
}

/** Applies a variant at the end of a path, and creates the lists and maps that are missing on the way there. */
function edited(
  value: Json | undefined,
  way: readonly Stop[],
  variant: ValueVariant,
  random: Random,
): Json | undefined {
  const [stop, ...rest] = way;
  if (!stop) return variant(value);
  const { step, shape, read } = stop;
  if (shape.kind === 'list' || (shape.kind === 'any' && step === EACH && !isJsonObject(value))) {
    const list = Array.isArray(value) ? value : [];
    const index = list.length === 0 ? 0 : random.below(list.length);
    return withValueAt(list, [index], edited(list[index], rest, variant, random));
  }
  const map = isJsonObject(value) ? value : sampleOf(shape);
  const wanted = step === EACH ? [...read.child(EACH).constants].map(String).flatMap((key) => [key, `${key}x`]) : [];
  const key = step === EACH ? random.pick([...Object.keys(map ?? {}), ...wanted, 'x']) : step;
  return withValueAt(map, [key], edited(ownValue(map, key), rest, variant, random));
}
