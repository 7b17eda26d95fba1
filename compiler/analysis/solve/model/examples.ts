/** What a counterexample holds where nothing demands a value, so that it reads like a real object. */
import { isDemanded, sampleOf } from '../../prove/generate/values.js';
import type { Shape } from '../../../k8s/schema/shape.js';
import { cloneJson, setOwn, type Json, type JsonObject } from '../../../base/json.js';
import type { Language } from '../text/language.js';
import { matching } from '../text/regex.js';
import type { Step } from './input.js';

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

const fieldOf = (path: readonly Step[]): string => path.findLast((step) => typeof step === 'string') ?? '';

/** Items after the first get a number, since many lists hold no two of one name. */
export function exampleText(path: readonly Step[], format = ''): string {
  const slot = path.findLast((step) => typeof step === 'number') ?? 0;
  return BY_FORMAT.get(format) ?? `${BY_FIELD.get(fieldOf(path)) ?? 'example'}${slot > 0 ? `-${slot + 1}` : ''}`;
}

export function realisticTexts(path: readonly Step[], format?: string): Language {
  if (format === 'quantity') return languageFor('^[0-9]+(m|Mi|Gi)?$');
  const isName = ['name', 'namespace'].includes(fieldOf(path));
  return isName ? dnsLabels() : languageFor('^[a-zA-Z0-9]([!-~]*[a-zA-Z0-9])?$');
}

/** Lists that the server refuses to have empty. */
export function isNeverEmpty(path: readonly Step[]): boolean {
  return ['containers', 'verbs', 'apiGroups', 'resources'].includes(path.at(-1) as string);
}

/** The least value of a shape. */
export function exampleOf(shape: Shape, path: readonly Step[]): Json {
  if (shape.kind === 'string') return shape.enum?.[0] ?? exampleText(path, shape.format).slice(0, shape.maxLength);
  if (shape.kind === 'list') return isNeverEmpty(path) ? [exampleOf(shape.items, [...path, 0])] : [];
  return shape.kind === 'object' ? unreadFields(shape, path, () => false) : sampleOf(shape);
}

/** The fields that an object has to have, of those that no expression reads. */
export function unreadFields(shape: Shape, path: readonly Step[], isRead: (name: string) => boolean): JsonObject {
  const object: JsonObject = {};
  if (shape.kind !== 'object') return object;
  for (const [name, field] of shape.fields) {
    if (isRead(name) || !(field.required || isDemanded(shape, name))) continue;
    const value = field.default === undefined ? exampleOf(field.shape, [...path, name]) : cloneJson(field.default);
    setOwn(object, name, value);
  }
  return object;
}
