/** The fields of an object that a server of one release would drop before any policy sees it. */
import { readFileSync } from 'node:fs';
import { installedPath, isJsonObject, type Json, type Path } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { existsIn, type Lifetime } from './builtin-data.js';
import { isKeptWhole } from './kept-whole.js';
import type { ObjectShape, Shape } from './shape.js';

export type DroppedField = { readonly path: Path } & (
  | { readonly cause: 'unknown'; readonly known: ObjectShape['fields'] }
  | { readonly cause: 'release'; readonly lifetime: Lifetime }
  | { readonly cause: 'gate'; readonly gate: string }
);

/** By `Type.field`, as scripts/k8s/generate-gates.js writes them. */
type GatedFields = Readonly<Record<string, { readonly gate: string; readonly offIn: readonly KubernetesVersion[] }>>;

let gatedFields: GatedFields | undefined;

/** What lies inside a dropped field is not listed. Gates are looked at only for the field names that `isGateWanted` accepts. */
export function droppedFields(
  value: Json,
  shape: Shape,
  kubernetes: KubernetesVersion,
  isGateWanted?: (name: string) => boolean,
): DroppedField[] {
  if (!isGateWanted && isKeptWhole(value, shape, kubernetes)) return [];
  return searchFields(value, shape, kubernetes, isGateWanted);
}

function searchFields(
  value: Json,
  shape: Shape,
  kubernetes: KubernetesVersion,
  isGateWanted?: (name: string) => boolean,
): DroppedField[] {
  const found: DroppedField[] = [];
  const path: (string | number)[] = [];
  const visitMember = (step: string | number, member: Json | undefined, inner: Shape): void => {
    if (typeof member !== 'object' || member === null) return;
    path.push(step);
    visit(member, inner);
    path.pop();
  };
  const visitField = (owner: ObjectShape, name: string, member: Json | undefined): void => {
    if (member === null) return;
    const field = owner.fields.get(name);
    const gate = isGateWanted?.(name) ? gateThatIsOff(owner, name, kubernetes) : undefined;
    if (field === undefined) {
      if (!owner.open) found.push({ path: [...path, name], cause: 'unknown', known: owner.fields });
    } else if (field.lifetime && !existsIn(field.lifetime, kubernetes)) {
      found.push({ path: [...path, name], cause: 'release', lifetime: field.lifetime });
    } else if (gate !== undefined) {
      found.push({ path: [...path, name], cause: 'gate', gate });
    } else {
      visitMember(name, member, field.shape);
    }
  };
  const visit = (part: Json, expected: Shape): void => {
    if (Array.isArray(part)) {
      if (expected.kind === 'list') part.forEach((item, index) => visitMember(index, item, expected.items));
    } else if (expected.kind === 'object' && isJsonObject(part)) {
      for (const name in part) visitField(expected, name, part[name]);
    } else if (expected.kind === 'map' && isJsonObject(part)) {
      for (const key in part) visitMember(key, part[key], expected.values);
    }
  };
  visit(value, shape);
  return found;
}

/** "it came in 1.36", for a field that `kubernetes` lacks. */
export function describeLifetime({ since, until }: Lifetime): string {
  if (since === undefined) return `the last release with it is ${until}`;
  if (until === undefined) return `it came in ${since}`;
  return since === until ? `only ${since} has it` : `only ${since} to ${until} have it`;
}

function gateThatIsOff({ name: type }: ObjectShape, name: string, kubernetes: KubernetesVersion): string | undefined {
  gatedFields ??= JSON.parse(readFileSync(installedPath('compiler/k8s/schema/gates.gen.json'), 'utf8')) as GatedFields;
  const gated = gatedFields[`${type}.${name}`];
  return gated?.offIn.includes(kubernetes) ? gated.gate : undefined;
}
