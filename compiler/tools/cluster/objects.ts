import { isJsonObject, valueAt, type Json, type JsonObject } from '#base';
import { splitApiVersion } from '#k8s/admission';

/** JSON that has been seen to say what it is. */
export type ApiObject = JsonObject & {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: JsonObject & { readonly name: string; readonly namespace?: string };
};

export const CRD_TYPE = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

export function isApiObject(value: Json | undefined): value is ApiObject {
  if (!isJsonObject(value) || !isJsonObject(value['metadata'])) return false;
  const { name, namespace = '' } = value['metadata'];
  return [value['apiVersion'], value['kind'], name, namespace].every((part) => typeof part === 'string') && name !== '';
}

/** The same for every version of one object. */
export function keyOf({ apiVersion, kind, metadata }: ApiObject): string {
  return [splitApiVersion(apiVersion).group, kind, metadata.namespace, metadata.name].join('/');
}

/** `Pod shop/web` */
export function describeObject(kind: string, { namespace, name }: { namespace?: string; name?: string }): string {
  return `${kind} ${[namespace, name].filter(Boolean).join('/')}`.trimEnd();
}

/** A copy with these members of its metadata replaced, or removed where they are undefined. */
export function withMetadata<T extends JsonObject>(object: T, changes: Readonly<Record<string, Json | undefined>>): T {
  const members = Object.entries({ ...(object['metadata'] as JsonObject), ...changes });
  return { ...object, metadata: Object.fromEntries(members.filter(([, value]) => value !== undefined)) };
}

export function isNamespace({ apiVersion, kind }: JsonObject): boolean {
  return apiVersion === 'v1' && kind === 'Namespace';
}

/** The plural that a kind most likely has, where no CRD says. */
export function guessPlural(kind: string): string {
  return `${kind
    .toLowerCase()
    .replace(/(?<![aeiou])y$/, 'ie')
    .replace(/(s|x|ch|sh)$/, '$1e')}s`;
}

/** The mapping that `path` leads to, or else an empty one. */
export function mapAt(value: Json | undefined, ...path: string[]): JsonObject {
  const found = valueAt(value, path);
  return isJsonObject(found) ? found : {};
}

/** The mappings in the list that `path` leads to. */
export function listAt(value: Json | undefined, ...path: string[]): JsonObject[] {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found.filter(isJsonObject) : [];
}
