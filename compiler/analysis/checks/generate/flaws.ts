/** Why the API server's own validation would refuse an object, as far as vapc can tell. */
import { isJsonObject, ownValue, stringifyJson, WholeDouble, type Json, type Path } from '#base';
import { formats, Regex, succeeds, type FormatName } from '#k8s/values';
import { ANY, propertiesOf, type ObjectShape, type Shape } from '#k8s/schema';
import { fitsFormat } from '../typing.js';
import { EACH } from './reads.js';
import { isDemanded, memberOf } from './values.js';

export interface ObjectFlaw {
  readonly path: Path;
  /** The rest of a sentence that begins with the path. */
  readonly why: string;
}

export interface KindRules {
  readonly shape?: Shape;
  /** The CRD's, which says more than a shape: patterns, and lower bounds. A built-in kind has none. */
  readonly schema?: unknown;
  readonly isBuiltin: boolean;
}

const PATH_SEGMENT = /^[^/%\s]+$/;
/** Their names can be any path segment, such as `system:node`. Other kinds' names are at most DNS subdomains. */
const FREELY_NAMED =
  /^((Cluster)?Role(Binding)?|CertificateSigningRequest|ClusterTrustBundle|APIService|IPAddress|Event|PodDisruptionBudget|PersistentVolume|CSIDriver|FlowSchema|LeaseCandidate)$/;
/** The lists of a Pod's spec whose items are named by DNS labels, each by another. */
const NAMED_LISTS = ['containers', 'initContainers', 'ephemeralContainers', 'volumes'];

/** This also rules out what most built-in kinds refuse, such as a negative number. */
export function isFlawless(object: Json, rules: KindRules): boolean {
  return flawOf(object, rules, rules.isBuiltin) === undefined;
}

/** The first thing for which the server is sure to refuse the object. */
export function certainFlawOf(object: Json, rules: KindRules): ObjectFlaw | undefined {
  return flawOf(object, rules, false);
}

function flawOf(object: Json, { shape = ANY, schema }: KindRules, isWary: boolean): ObjectFlaw | undefined {
  return (
    metadataFlawOf(object) ?? shapeFlawOf(object, shape, isWary) ?? schemaFlawOf(object, schema as Json | undefined)
  );
}

const flawIf = (isFlawed: unknown, why: string, ...path: Path): ObjectFlaw | undefined =>
  isFlawed ? { path, why } : undefined;

/** The first flaw among the items of a list or the members of a map. */
function memberFlawOf(
  value: Json | undefined,
  check: (member: Json, key: string) => ObjectFlaw | undefined,
  ...path: Path
): ObjectFlaw | undefined {
  for (const [key, member] of membersOf(value)) {
    const flaw = check(member, key);
    if (flaw) return { ...flaw, path: [...path, Array.isArray(value) ? Number(key) : key, ...flaw.path] };
  }
  return undefined;
}

/** Generated requests share most of their parts. These have passed the wary check, as values of this shape. */
const flawless = new WeakMap<object, Shape>();

function shapeFlawOf(value: Json, shape: Shape, isWary: boolean): ObjectFlaw | undefined {
  if (!isWary || typeof value !== 'object' || value === null) return findShapeFlaw(value, shape, isWary);
  if (flawless.get(value) === shape) return undefined;
  const flaw = findShapeFlaw(value, shape, isWary);
  if (!flaw) flawless.set(value, shape);
  return flaw;
}

function findShapeFlaw(value: Json, shape: Shape, isWary: boolean): ObjectFlaw | undefined {
  if (!fitsFormat(value, shape)) return { path: [], why: `is not a valid ${'format' in shape ? shape.format : ''}` };
  if (shape.kind === 'string' && typeof value === 'string') {
    if (shape.enum?.includes(value) === false) return { path: [], why: `is none of ${shape.enum.join(', ')}` };
    return flawIf(lengthOf(value) > (shape.maxLength ?? Infinity), 'is too long');
  }
  if (shape.kind === 'int' && typeof value === 'number') return flawIf(isWary && value < 0, 'is negative');
  const most = shape.kind === 'list' ? shape.maxItems : shape.kind === 'map' ? shape.maxProperties : undefined;
  return (
    flawIf(most !== undefined && membersOf(value).length > most, 'has too many items') ??
    (shape.kind === 'object' ? builtinFlawOf(value, shape) : undefined) ??
    memberFlawOf(value, (member, key) => {
      const field = memberOf(shape, Array.isArray(value) ? EACH : key);
      // What a built-in kind requires it mostly also requires to be non-empty.
      const isEmpty = member === '' || (Array.isArray(member) && member.length === 0);
      const isBlank = isWary && field?.required === true && !field.nullable && isEmpty && key !== 'apiGroup';
      return field && (flawIf(isBlank, 'is empty') ?? shapeFlawOf(member, field.shape, isWary));
    })
  );
}

/** The server counts code points. */
const lengthOf = (text: string): number => [...text].length;

/** The validation of those built-in types that policies most often look into. */
function builtinFlawOf(value: Json, shape: ObjectShape): ObjectFlaw | undefined {
  const has = (key: string): boolean => membersOf(ownValue(value, key)).length > 0;
  if (shape.name === 'PodSpec') {
    const nameFlawIn = (list: string): ObjectFlaw | undefined => {
      const names = new Set<Json | undefined>();
      const check = (item: Json): ObjectFlaw | undefined => {
        const name = ownValue(item, 'name');
        return (
          flawIf(names.size === names.add(name).size, 'is used twice', 'name') ??
          formatFlawOf(name, 'dns1123Label', 'name')
        );
      };
      return memberFlawOf(ownValue(value, list), check, list);
    };
    return flawIf(!has('containers'), 'is empty', 'containers') ?? NAMED_LISTS.map(nameFlawIn).find(Boolean);
  }
  if (shape.name !== 'PolicyRule')
    return flawIf(isDemanded(shape, 'image') && !ownValue(value, 'image'), 'is missing', 'image');
  const places = has('nonResourceURLs')
    ? !['apiGroups', 'resources', 'resourceNames'].some(has)
    : has('apiGroups') && has('resources');
  return flawIf(!has('verbs') || !places, 'needs verbs, and either groups and resources or URLs');
}

function membersOf(value: Json | undefined): [string, Json][] {
  return Array.isArray(value) || isJsonObject(value) ? Object.entries(value) : [];
}

function formatFlawOf(value: Json | undefined, format: FormatName, ...path: Path): ObjectFlaw | undefined {
  const [problem] = typeof value === 'string' ? formats[format](value) : [];
  return problem === undefined ? undefined : { path, why: `is not valid (${problem})` };
}

function metadataFlawOf(object: Json): ObjectFlaw | undefined {
  const [kind, metadata] = [ownValue(object, 'kind'), ownValue(object, 'metadata')];
  const within = (key: string, check: Parameters<typeof memberFlawOf>[1]): ObjectFlaw | undefined =>
    memberFlawOf(ownValue(metadata, key), check, 'metadata', key);
  const name = ownValue(metadata, 'name');
  const isFreelyNamed = typeof kind === 'string' && FREELY_NAMED.test(kind);
  return (
    (isFreelyNamed
      ? flawIf(typeof name === 'string' && !PATH_SEGMENT.test(name), 'cannot be part of a path', 'metadata', 'name')
      : formatFlawOf(name, 'dns1123Subdomain', 'metadata', 'name')) ??
    formatFlawOf(ownValue(metadata, 'namespace'), 'dns1123Label', 'metadata', 'namespace') ??
    within('labels', (value, key) => formatFlawOf(key, 'qualifiedName') ?? formatFlawOf(value, 'labelValue')) ??
    within('annotations', (_, key) => formatFlawOf(key.toLowerCase(), 'qualifiedName')) ??
    within('finalizers', (value) => formatFlawOf(value, 'qualifiedName'))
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

function schemaFlawOf(value: Json, schema: Json | undefined): ObjectFlaw | undefined {
  if (!isJsonObject(schema)) return undefined;
  const bound = (key: string, otherwise: number): number => {
    const given = schema[key] instanceof WholeDouble ? schema[key].value : schema[key];
    return typeof given === 'number' ? given : otherwise;
  };
  const breaks = (key: string, holds: boolean): ObjectFlaw | undefined =>
    holds ? undefined : { path: [], why: `breaks its schema's \`${key}: ${stringifyJson(schema[key] ?? null)}\`` };
  if (typeof value === 'string')
    return (
      breaks('minLength', lengthOf(value) >= bound('minLength', 0)) ??
      breaks('pattern', matches(value, schema['pattern']))
    );
  if (typeof value === 'number') {
    const [least, most] = [bound('minimum', -Infinity), bound('maximum', Infinity)];
    return (
      breaks('minimum', schema['exclusiveMinimum'] ? value > least : value >= least) ??
      breaks('maximum', schema['exclusiveMaximum'] ? value < most : value <= most) ??
      breaks('multipleOf', !schema['multipleOf'] || Number.isInteger(value / bound('multipleOf', 1)))
    );
  }
  if (Array.isArray(value))
    return (
      breaks('minItems', value.length >= bound('minItems', 0)) ??
      flawIf(hasDuplicates(value, schema), 'has an item twice') ??
      memberFlawOf(value, (item) => schemaFlawOf(item, schema['items']))
    );
  if (!isJsonObject(value)) return undefined;
  return (
    breaks('minProperties', Object.keys(value).length >= bound('minProperties', 0)) ??
    memberFlawOf(value, (member, key) =>
      schemaFlawOf(member, ownValue(propertiesOf(schema), key) ?? schema['additionalProperties']),
    )
  );
}

/** The server reads a CRD's pattern as RE2. One that is not RE2 refuses every text, so that no finding rests on a guess. */
function matches(text: string, pattern: Json | undefined): boolean {
  if (typeof pattern !== 'string') return true;
  return succeeds(() => Regex.compile(pattern)) && Regex.compile(pattern).test(text);
}
