/** Replay looks for dropped fields in every object and seldom finds one, so it first takes this quicker walk. */
import type { KubernetesVersion } from '#k8s/api';
import { existsIn } from './builtin-data.js';
import type { Shape } from './shape.js';

/** What a release keeps of a list, a map or a struct. It is null where nothing below can be dropped. */
type Outline = {
  /** Of a list or a map. */
  readonly members: Outline;
  /** Of a struct. Its fields are listed when it is first met, since most of a kind's structs never are. */
  readonly struct: Struct | undefined;
} | null;

interface Struct {
  readonly fieldNamed: (name: string) => KeptField | undefined;
  readonly isOpen: boolean;
  /** Stands before the first field of each object. */
  readonly start: KeptField;
}

interface KeptField {
  readonly name: string;
  readonly outline: Outline;
  /** The field that followed this one last time. A server writes fields in a fixed order, so this spares most look-ups. */
  next: KeptField | undefined;
}

const outlines = new Map<KubernetesVersion, WeakMap<Shape, Outline>>();

/** True only if the release knows every field of the value, at any depth. */
export function isKeptWhole(value: unknown, shape: Shape, kubernetes: KubernetesVersion): boolean {
  return fits(value, outlineOf(shape, kubernetes));
}

function outlineOf(shape: Shape, kubernetes: KubernetesVersion): Outline {
  if (shape.kind === 'list' || shape.kind === 'map') {
    const members = outlineOf(shape.kind === 'list' ? shape.items : shape.values, kubernetes);
    return members && { members, struct: undefined };
  }
  if (shape.kind !== 'object') return null;
  const known = outlines.get(kubernetes) ?? new WeakMap<Shape, Outline>();
  if (known.has(shape)) return known.get(shape)!;

  const met = new Map<string, KeptField>();
  const fieldNamed = (name: string): KeptField | undefined => {
    let kept = met.get(name);
    if (kept) return kept;
    const field = shape.fields.get(name);
    if (!field || !existsIn(field.lifetime ?? {}, kubernetes)) return undefined;
    met.set(name, (kept = { name, outline: outlineOf(field.shape, kubernetes), next: undefined }));
    return kept;
  };
  const start = { name: '', outline: null, next: undefined };
  const outline = { members: null, struct: { fieldNamed, isOpen: shape.open, start } };
  outlines.set(kubernetes, known.set(shape, outline));
  return outline;
}

function fits(value: unknown, outline: Outline): boolean {
  if (outline === null || typeof value !== 'object' || value === null) return true;
  const { members, struct } = outline;
  if (struct === undefined) {
    const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
    for (let i = 0; i < items.length; i++) if (!fits(items[i], members)) return false;
    return true;
  }
  let previous = struct.start;
  for (const name in value) {
    const field = previous.next?.name === name ? previous.next : (previous.next = struct.fieldNamed(name));
    if (field === undefined) {
      if (!struct.isOpen) return false;
    } else {
      if (field.outline !== null && !fits((value as Record<string, unknown>)[name], field.outline)) return false;
      previous = field;
    }
  }
  return true;
}
