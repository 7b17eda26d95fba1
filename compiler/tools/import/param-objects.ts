/** The objects of the input that a policy's bindings use as params. They become its `paramObjects`. */
import { isJsonObject, valueAt, type Document, type Json, type JsonObject } from '#base';
import type { BindingManifest, ParamRef, PolicyManifest } from '#k8s/api';
import { selectorOf, selects } from '#k8s/admission';
import { array, data, record, word, type TypeScriptCode } from './translate/code.js';

interface ParamMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
}

/** `kubectl apply` keeps a copy of the whole object in this annotation. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export const metadataOf = ({ value }: Document): ParamMetadata =>
  valueAt(value, ['metadata']) as object as ParamMetadata;

export function authoredAnnotations(annotations: Readonly<Record<string, string>> | undefined): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations ?? {}).filter(([key]) => key !== LAST_APPLIED));
}

/** A Secret is never imported, since its values would end up in source code. */
export function isSecret({ value }: Document): boolean {
  return valueAt(value, ['apiVersion']) === 'v1' && valueAt(value, ['kind']) === 'Secret';
}

export function isOfParamKind({ value }: Document, { spec: { paramKind } }: PolicyManifest): boolean {
  if (!paramKind) return false;
  return valueAt(value, ['apiVersion']) === paramKind.apiVersion && valueAt(value, ['kind']) === paramKind.kind;
}

export function selectedParams(
  policy: PolicyManifest,
  bindings: readonly BindingManifest[],
  objects: readonly Document[],
): Document[] {
  const refs = bindings.flatMap(({ spec }) => spec.paramRef ?? []);
  // A binding with no `paramRef` would be given the policy's only param object, which it did not have before.
  if (refs.length < bindings.length) return [];
  const candidates = objects.filter((object) => isOfParamKind(object, policy) && !isSecret(object));
  // Of two with the same name the later counts, as with `kubectl apply`.
  const byName = new Map(candidates.map((one) => [`${metadataOf(one).namespace}/${metadataOf(one).name}`, one]));
  return [...byName.values()].filter((object) => refs.some((ref) => refersTo(ref, metadataOf(object))));
}

/** A reference with no namespace looks in that of each request, so an object of any namespace can be meant. */
function refersTo(ref: ParamRef, { name, namespace, labels }: ParamMetadata): boolean {
  if (ref.namespace && ref.namespace !== namespace) return false;
  return ref.selector ? selects(selectorOf(ref.selector), labels) : ref.name === name;
}

/** All but `apiVersion`, `kind` and `metadata`. */
export function contentOf({ value }: Document): JsonObject {
  const entries = Object.entries(value as JsonObject);
  return Object.fromEntries(entries.filter(([key]) => !['apiVersion', 'kind', 'metadata'].includes(key)));
}

export function paramObjectCode(object: Document): TypeScriptCode {
  const { name, namespace, labels, annotations } = metadataOf(object);
  const ifAny = (map: object | undefined): object | undefined => (Object.keys(map ?? {}).length > 0 ? map : undefined);
  const metadata = { name, namespace, labels: ifAny(labels), annotations: ifAny(authoredAnnotations(annotations)) };
  return record([['metadata', data(metadata)], ...membersOf(contentOf(object))]);
}

const membersOf = (object: JsonObject): [string, TypeScriptCode][] =>
  Object.entries(object).map(([key, member]) => [key, jsonCode(member)]);

/** Unlike `data`, this keeps a `null`, which a rule can tell from an absent field. */
function jsonCode(value: Json): TypeScriptCode {
  if (Array.isArray(value)) return array(value.map(jsonCode));
  if (isJsonObject(value)) return record(membersOf(value));
  if (typeof value === 'bigint') return word(`${value}n`);
  return data(typeof value === 'object' && value !== null ? value.value : value);
}
