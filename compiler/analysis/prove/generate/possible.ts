/**
 * Whether an API server could hand a request to admission, as far as vapc can tell. The server first decodes and
 * validates each object, so a policy never meets a quantity of `1Gix` or a label with a space in it.
 */
import { isJsonObject, ownValue, stringifyJson, WholeDouble, type Json } from '#base';
import { formats, Regex, succeeds, type FormatName } from '#k8s/values';
import { ANY, builtinShape, propertiesOf, shapeOfResource, type ObjectShape, type Shape } from '#k8s/schema';
import type { CompiledPolicy } from '#targets';
import { clusterOf, type Probe } from '../trial.js';
import { fitsFormat, targetIndexOf } from '../typing.js';
import { EACH } from './reads.js';
import { isDemanded, memberOf } from './values.js';

const PATH_SEGMENT = /^[^/%\s]+$/;
/** Their names can be any path segment, such as `system:node`. Other kinds' names are at most DNS subdomains. */
const FREELY_NAMED =
  /^((Cluster)?Role(Binding)?|CertificateSigningRequest|ClusterTrustBundle|APIService|IPAddress|Event|PodDisruptionBudget|PersistentVolume|CSIDriver|FlowSchema|LeaseCandidate)$/;
/** The lists of a Pod's spec whose items are named by DNS labels, each by another. */
const NAMED_LISTS = ['containers', 'initContainers', 'ephemeralContainers', 'volumes'];

/** Checks the request's objects, and the params and Namespaces that the probe brings with it. */
export function isPossibleProbe(probe: Probe, policy: CompiledPolicy): boolean {
  const { request, ownCluster } = probe;
  if (request.userInfo?.username === '') return false;
  const { catalogue } = clusterOf(probe, policy);
  const served = catalogue.byResource(request.resource, request.subResource);
  const shape = (served && shapeOfResource(served)) ?? policy.shapes.resources[targetIndexOf(policy, request)];
  const isBuiltin = builtinShape(request.kind) !== undefined;
  const fitsRequest = (object: Json | undefined): boolean =>
    !object || isPossible(object, shape ?? ANY, served?.schema as Json | undefined, isBuiltin);

  const { paramKind } = policy.manifest.spec;
  const fitsCluster = (object: Json): boolean => {
    const kind = ownValue(object, 'kind');
    if (kind === 'Namespace') return isPossible(object, ANY, undefined, true);
    if (!paramKind || kind !== paramKind.kind) return true;
    const schema = catalogue.byKind(paramKind.apiVersion, paramKind.kind)?.schema as Json | undefined;
    return isPossible(object, policy.shapes.params ?? ANY, schema, false);
  };
  return (
    fitsRequest(request.object) && fitsRequest(request.oldObject) && ownCluster.every(({ value }) => fitsCluster(value))
  );
}

/** `schema` is the CRD's, which says more than a shape: patterns, and lower bounds. A built-in kind has none. */
function isPossible(object: Json, shape: Shape, schema: Json | undefined, isBuiltin: boolean): boolean {
  const withinShape = (value: Json, expected: Shape): boolean => {
    if (!fitsFormat(value, expected)) return false;
    if (expected.kind === 'string' && typeof value === 'string') {
      return lengthOf(value) <= (expected.maxLength ?? Infinity) && expected.enum?.includes(value) !== false;
    }
    if (expected.kind === 'int' && typeof value === 'number') return !isBuiltin || value >= 0;
    const members = membersOf(value);
    if (expected.kind === 'list' && members.length > (expected.maxItems ?? Infinity)) return false;
    if (expected.kind === 'map' && members.length > (expected.maxProperties ?? Infinity)) return false;
    if (expected.kind === 'object' && !isValidBuiltin(value, expected)) return false;
    return members.every(([key, member]) => {
      const field = memberOf(expected, Array.isArray(value) ? EACH : key);
      // What a built-in kind requires, such as a Pod's containers, it also requires to be non-empty.
      const isEmpty = member === '' || (Array.isArray(member) && member.length === 0);
      const isBlank = isBuiltin && field?.required === true && !field.nullable && isEmpty && key !== 'apiGroup';
      return field === undefined || (!isBlank && withinShape(member, field.shape));
    });
  };
  return hasValidMetadata(object) && withinShape(object, shape) && withinSchema(object, schema);
}

/** The server counts code points. */
const lengthOf = (text: string): number => [...text].length;

/** The validation of those built-in types that policies most often look into. */
function isValidBuiltin(value: Json, shape: ObjectShape): boolean {
  const has = (key: string): boolean => membersOf(ownValue(value, key)).length > 0;
  if (shape.name === 'PodSpec') {
    return NAMED_LISTS.every((list) => {
      const names = membersOf(ownValue(value, list)).map(([, item]) => ownValue(item, 'name'));
      return new Set(names).size === names.length && names.every((name) => isFormatted(name, 'dns1123Label'));
    });
  }
  if (shape.name !== 'PolicyRule') return !isDemanded(shape, 'image') || Boolean(ownValue(value, 'image'));
  const places = has('nonResourceURLs')
    ? !['apiGroups', 'resources', 'resourceNames'].some(has)
    : has('apiGroups') && has('resources');
  return has('verbs') && places;
}

function membersOf(value: Json | undefined): [string, Json][] {
  return Array.isArray(value) || isJsonObject(value) ? Object.entries(value) : [];
}

function isFormatted(value: Json | undefined, format: FormatName): boolean {
  return typeof value !== 'string' || formats[format](value).length === 0;
}

function hasValidMetadata(object: Json): boolean {
  const [kind, metadata] = [ownValue(object, 'kind'), ownValue(object, 'metadata')];
  const [labels = [], annotations = [], finalizers = []] = ['labels', 'annotations', 'finalizers'].map((key) =>
    membersOf(ownValue(metadata, key)),
  );
  const name = ownValue(metadata, 'name');
  const isFreelyNamed = typeof kind === 'string' && FREELY_NAMED.test(kind);
  return (
    (isFreelyNamed ? typeof name !== 'string' || PATH_SEGMENT.test(name) : isFormatted(name, 'dns1123Subdomain')) &&
    isFormatted(ownValue(metadata, 'namespace'), 'dns1123Label') &&
    labels.every(([key, value]) => isFormatted(key, 'qualifiedName') && isFormatted(value, 'labelValue')) &&
    annotations.every(([key]) => isFormatted(key.toLowerCase(), 'qualifiedName')) &&
    finalizers.every(([, value]) => isFormatted(value, 'qualifiedName'))
  );
}

/** A list of the type `set` holds no item twice, and one of the type `map` no two items with the same keys. */
function hasDuplicates(items: readonly Json[], schema: Json): boolean {
  const [type, keys] = [ownValue(schema, 'x-kubernetes-list-type'), ownValue(schema, 'x-kubernetes-list-map-keys')];
  if (type !== 'set' && type !== 'map') return false;
  const identityOf = (item: Json): Json =>
    Array.isArray(keys) ? keys.map((key) => (typeof key === 'string' ? (ownValue(item, key) ?? null) : null)) : item;
  return new Set(items.map((item) => stringifyJson(identityOf(item)))).size < items.length;
}

function withinSchema(value: Json, schema: Json | undefined): boolean {
  if (!isJsonObject(schema)) return true;
  const bound = (key: string, otherwise: number): number => {
    const given = schema[key] instanceof WholeDouble ? schema[key].value : schema[key];
    return typeof given === 'number' ? given : otherwise;
  };
  if (typeof value === 'string') return lengthOf(value) >= bound('minLength', 0) && matches(value, schema['pattern']);
  if (typeof value === 'number') {
    const [least, most] = [bound('minimum', -Infinity), bound('maximum', Infinity)];
    return (
      (schema['exclusiveMinimum'] ? value > least : value >= least) &&
      (schema['exclusiveMaximum'] ? value < most : value <= most) &&
      (!schema['multipleOf'] || Number.isInteger(value / bound('multipleOf', 1)))
    );
  }
  if (Array.isArray(value))
    return (
      value.length >= bound('minItems', 0) &&
      !hasDuplicates(value, schema) &&
      value.every((item) => withinSchema(item, schema['items']))
    );
  if (!isJsonObject(value)) return true;
  const members = Object.entries(value);
  return (
    members.length >= bound('minProperties', 0) &&
    members.every(([key, member]) =>
      withinSchema(member, ownValue(propertiesOf(schema), key) ?? schema['additionalProperties']),
    )
  );
}

/** The server reads a CRD's pattern as RE2. One that is not RE2 refuses every text, so that no finding rests on a guess. */
function matches(text: string, pattern: Json | undefined): boolean {
  if (typeof pattern !== 'string') return true;
  return succeeds(() => Regex.compile(pattern)) && Regex.compile(pattern).test(text);
}
