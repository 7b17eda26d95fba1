/** An object as mutating admission sees it: decoded and defaulted, but not yet prepared for storage. */
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { builtinShapeNamed, builtinTypeName } from '../builtin.js';
import type { Catalogue } from '../catalogue.js';
import { mismatches } from '../mismatches.js';
import { isNullable, propertiesOf } from '../openapi.js';
import { applyDefaults } from './builtin.js';
import { withSchemaDefaults } from './custom.js';
import { toWire } from './wire.js';

interface Decoder {
  readonly catalogue: Catalogue;
  readonly kubernetes: KubernetesVersion;
}

/** What the server makes of an object that a client sends: no unknown fields, Go's JSON form, and the defaults. */
export function asDecoded(object: JsonObject, decoder: Decoder): JsonObject {
  const { type, schema } = kindOf(object, decoder);
  if (type === undefined) return schema ? withSchemaDefaults(object, schema) : object;
  const isWellTyped = mismatches(object, builtinShapeNamed(type)!).every(({ problem }) => problem !== 'type');
  return isWellTyped ? throughGoType(object, type, decoder) : object;
}

/**
 * What the server does after each step of a mutation. A built-in kind must be well typed, and passes through its Go
 * type again. A custom resource only gets its defaults, and keeps unknown fields until it is stored.
 */
export function withStepDefaults(object: JsonObject, decoder: Decoder): JsonObject {
  const { type, schema } = kindOf(object, decoder);
  if (type === undefined) return filledIn(object, schema) as JsonObject;
  if (type !== 'Secret' || !isJsonObject(object['stringData'])) return throughGoType(object, type, decoder);
  // `stringData` moves into `data` only when a whole pass of the policies is over.
  const { stringData, ...secret } = object;
  return { ...throughGoType(secret, type, decoder), stringData };
}

function throughGoType(object: JsonObject, type: string, { kubernetes }: Decoder): JsonObject {
  const draft = toWire(object, type, kubernetes);
  applyDefaults(draft, type, { kubernetes, isNew: true });
  return toWire(draft, type, kubernetes) as JsonObject;
}

function kindOf({ apiVersion, kind }: JsonObject, { catalogue }: Decoder): { type?: string; schema?: Json } {
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return {};
  return { type: builtinTypeName(apiVersion, kind), schema: catalogue.byKind(apiVersion, kind)?.schema as Json };
}

/** A default also takes the place of a null that the schema does not allow. */
function filledIn(value: Json, schema: Json | undefined): Json {
  if (!isJsonObject(schema)) return value;
  const present = value === null && !isNullable(schema) ? (schema['default'] ?? null) : value;
  if (Array.isArray(present))
    return present.length === 0 ? present : present.map((item) => filledIn(item, schema['items']));
  if (!isJsonObject(present)) return present;
  const properties = propertiesOf(schema);
  const result: JsonObject = {};
  for (const [key, member] of Object.entries(present)) {
    setOwn(result, key, filledIn(member, ownValue(properties, key) ?? schema['additionalProperties']));
  }
  for (const [key, property] of Object.entries(properties)) {
    const fallback = ownValue(property, 'default') ?? null;
    if (fallback !== null && !Object.hasOwn(result, key)) setOwn(result, key, filledIn(fallback, property));
  }
  return result;
}
