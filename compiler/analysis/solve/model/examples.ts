/** What a counterexample holds where nothing demands a value, so that it reads like a real object. */
import { cloneJson, setOwn, type Json, type JsonObject } from '#base';
import { crdOf, type Shape } from '#k8s/schema';
import { isDemanded, sampleOf } from '#analysis/checks';
import type { Language } from '../text/language.js';
import { matching } from '../text/regex.js';
import type { InputStep } from './input.js';

const BY_FORMAT = new Map(
  Object.entries({ quantity: '1', 'date-time': '2024-01-01T00:00:00Z', duration: '1h', byte: 'ZXhhbXBsZQ==' }),
);

const BY_FIELD = new Map(
  Object.entries({
    image: 'example.com/app:1.0',
    namespace: 'default',
    username: 'alice',
    groups: 'system:authenticated',
    group: 'example.com',
    version: 'v1',
    resource: 'widgets',
    kind: 'Widget',
    key: 'key',
    resourceKey: 'example.com/device',
    finalizers: 'example.com/finalizer',
    host: 'example.com',
    mountPath: '/data',
    path: '/data',
    verbs: 'get',
    schedulerName: 'default-scheduler',
    terminationMessagePath: '/dev/termination-log',
  }),
);

const DNS_LABEL = '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$';
const languages = new Map<string, Language>();

function languageFor(pattern: string): Language {
  if (!languages.has(pattern)) languages.set(pattern, matching(pattern)!);
  return languages.get(pattern)!;
}

export const dnsLabels = (): Language => languageFor(DNS_LABEL);

/** The name of the field at the end of a path. A key of a Pod's resources is set apart from other keys. */
function fieldOf(path: readonly InputStep[]): string {
  const [owner = '', field = owner] = path.filter((step) => typeof step === 'string').slice(-2);
  return field === 'key' && ['limits', 'requests'].includes(owner) ? 'resourceKey' : field;
}

/** Items after the first get a number, since many lists hold no two of one name. */
export function exampleText(path: readonly InputStep[], format = ''): string {
  const slot = path.findLast((step) => typeof step === 'number') ?? 0;
  return BY_FORMAT.get(format) ?? `${BY_FIELD.get(fieldOf(path)) ?? 'example'}${slot > 0 ? `-${slot + 1}` : ''}`;
}

export function realisticTexts(path: readonly InputStep[], format?: string): Language {
  if (format === 'quantity') return languageFor('^[0-9]+(m|Mi|Gi)?$');
  if (format === 'byte') return languageFor('^([A-Za-z0-9]{4})*$');
  const isName = ['name', 'namespace'].includes(fieldOf(path));
  return isName ? dnsLabels() : languageFor('^[a-zA-Z0-9]([!-~]*[a-zA-Z0-9])?$');
}

/** Lists that validation mostly refuses to have empty. */
export function isSeldomEmpty(path: readonly InputStep[]): boolean {
  return ['containers', 'verbs', 'apiGroups', 'resources'].includes(path.at(-1) as string);
}

/** The definition of a kind that was given none. Its objects can hold anything, in each of these versions. */
export function freeFormCrd(
  names: { readonly group: string; readonly kind: string; readonly plural: string },
  versions: readonly string[],
  isNamespaced: boolean,
): JsonObject {
  const schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const crd = crdOf({ ...names, version: versions[0]!, scope: isNamespaced ? 'Namespaced' : 'Cluster' }, schema);
  const spec = crd['spec'] as JsonObject & { versions: JsonObject[] };
  spec.versions = versions.map((name, i) => ({ ...spec.versions[0], name, storage: i === 0 }));
  return crd;
}

/** The least value of a shape. */
export function exampleOf(shape: Shape, path: readonly InputStep[], isNeverEmpty = isSeldomEmpty(path)): Json {
  if (shape.kind === 'string') return shape.enum?.[0] ?? exampleText(path, shape.format).slice(0, shape.maxLength);
  if (shape.kind === 'list') return isNeverEmpty ? [exampleOf(shape.items, [...path, 0])] : [];
  if (shape.kind === 'map' && isNeverEmpty)
    return { [exampleText([...path, 'key'])]: exampleOf(shape.values, [...path, 0]) };
  // The counts in a status limit one another, and all may be 0.
  if (shape.kind === 'int' && !shape.enum && path.includes('status')) return 0;
  return shape.kind === 'object' ? unreadFields(shape, path, () => false) : sampleOf(shape);
}

/** The fields that an object has to have, of those that no expression reads. */
export function unreadFields(shape: Shape, path: readonly InputStep[], isRead: (name: string) => boolean): JsonObject {
  const object: JsonObject = {};
  if (shape.kind !== 'object') return object;
  for (const [name, field] of shape.fields) {
    if (isRead(name) || !(field.required || isDemanded(shape, name))) continue;
    const value = field.default === undefined ? exampleOf(field.shape, [...path, name]) : cloneJson(field.default);
    setOwn(object, name, value);
  }
  return object;
}
