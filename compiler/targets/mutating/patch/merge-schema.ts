/** What server-side apply knows of a kind: the form of each value, and how two values of it are merged. */
import { isJsonObject, ownValue, type Json } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import {
  builtinData,
  builtinStruct,
  existsIn,
  preservesUnknownFields,
  propertiesOf,
  type BuiltinField,
  type BuiltinType,
} from '#k8s/schema';

/** A value may have any of the forms that are set. */
export interface MergeSchema {
  readonly scalar?: 'string' | 'numeric' | 'boolean' | 'untyped';
  readonly list?: ListSchema;
  readonly map?: MapSchema;
}

export interface ListSchema {
  readonly items: MergeSchema;
  /** The fields that tell its items apart. None for a set of scalars. Without this the list is atomic. */
  readonly keys?: readonly string[];
}

export interface MapSchema {
  /** Undefined for a name that is not declared. Schemas refer to themselves, so fields are made on demand. */
  readonly field: (name: string) => FieldSchema | undefined;
  /** The schema of the keys that are not declared, if there may be any. */
  readonly others?: MergeSchema;
  readonly isAtomic: boolean;
}

export interface FieldSchema {
  readonly schema: MergeSchema;
  /** Stands in for a list item's key that is not given. */
  readonly default?: Json;
}

const NO_FIELDS = (): undefined => undefined;

/** Any JSON, which is replaced whole. */
const ATOMIC_JSON: MergeSchema = {
  scalar: 'untyped',
  get list() {
    return { items: ATOMIC_JSON };
  },
  get map() {
    return { field: NO_FIELDS, others: ATOMIC_JSON, isAtomic: true };
  },
};

/** Any JSON, of which maps are merged and lists replaced. */
const FREE_JSON: MergeSchema = {
  scalar: 'untyped',
  list: { items: ATOMIC_JSON },
  get map() {
    return { field: NO_FIELDS, others: FREE_JSON, isAtomic: false };
  },
};

const STRING: MergeSchema = { scalar: 'string' };
const NUMERIC: MergeSchema = { scalar: 'numeric' };
const BOOLEAN: MergeSchema = { scalar: 'boolean' };
const ANY_SCALAR: MergeSchema = { scalar: 'untyped' };

const BUILTIN_SCALARS: Readonly<Record<string, MergeSchema>> = {
  any: ATOMIC_JSON,
  boolean: BOOLEAN,
  bytes: STRING,
  int32: NUMERIC,
  int64: NUMERIC,
  intOrString: FREE_JSON,
  number: NUMERIC,
  quantity: ANY_SCALAR,
  string: STRING,
  time: ANY_SCALAR,
};

function remembered(make: (name: string) => FieldSchema | undefined): MapSchema['field'] {
  const made = new Map<string, FieldSchema>();
  return (name) => {
    let field = made.get(name);
    if (field === undefined && (field = make(name))) made.set(name, field);
    return field;
  };
}

const builtinSchemas = new Map<string, MergeSchema>();

/** By the type's name in `vapc/k8s`. */
export function builtinMergeSchema(name: string, kubernetes: KubernetesVersion): MergeSchema {
  const key = `${kubernetes} ${name}`;
  if (!builtinSchemas.has(key)) builtinSchemas.set(key, schemaOfField({ type: name }, kubernetes));
  return builtinSchemas.get(key)!;
}

function schemaOfField({ type, merge }: BuiltinField, kubernetes: KubernetesVersion): MergeSchema {
  const isAtomic = merge === 'atomic';
  if (typeof type !== 'string') {
    if ('enum' in type) return STRING;
    if ('map' in type)
      return { map: { field: NO_FIELDS, others: schemaOfField({ type: type.map }, kubernetes), isAtomic } };
    const items = schemaOfField(
      { type: type.list, merge: isAtomicStruct(type.list) ? 'atomic' : undefined },
      kubernetes,
    );
    return { list: { items, keys: merge === 'set' ? [] : merge === 'atomic' ? undefined : merge } };
  }
  const struct = builtinStruct(type);
  if (struct === undefined) return BUILTIN_SCALARS[type]!;
  const field = remembered((name) => {
    const declared = Object.hasOwn(struct, name) ? struct[name] : undefined;
    if (declared === undefined || !existsIn(declared, kubernetes)) return undefined;
    return { schema: schemaOfField(declared, kubernetes), default: keyDefaultOf(declared, type) };
  });
  return { map: { field, isAtomic } };
}

let atomicStructs: ReadonlySet<BuiltinType> | undefined;

/** The table says that a struct is atomic only where it is a field, or the item of a merged list. */
function isAtomicStruct(name: BuiltinType): boolean {
  atomicStructs ??= new Set(
    Object.values(builtinData().types)
      .flatMap((struct) => Object.values(struct))
      .flatMap(({ type, merge, atomicItems }) =>
        typeof type === 'string' ? (merge === 'atomic' ? type : []) : atomicItems && 'list' in type ? type.list : [],
      ),
  );
  return atomicStructs.has(name);
}

/** The server's OpenAPI gives a field that Go always writes its zero value as the default, and a local reference's name too. */
function keyDefaultOf(field: BuiltinField, struct: BuiltinType): Json | undefined {
  if (field.default !== undefined || field.pointer) return field.default;
  if (field.kept === undefined && struct !== 'LocalObjectReference') return undefined;
  return field.type === 'int32' || field.type === 'int64' ? 0 : '';
}

const customSchemas = new WeakMap<object, Partial<Record<KubernetesVersion, MergeSchema>>>();
const ANY_RESOURCE = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** From a CRD's `openAPIV3Schema`. Without one, all but the metadata is taken to be free-form. */
export function customMergeSchema(schema: Json | undefined, kubernetes: KubernetesVersion): MergeSchema {
  const root = isJsonObject(schema) ? schema : ANY_RESOURCE;
  if (!customSchemas.has(root)) customSchemas.set(root, {});
  return (customSchemas.get(root)![kubernetes] ??= new OpenApiReader(kubernetes).schemaOf(root, false, true));
}

class OpenApiReader {
  constructor(private readonly kubernetes: KubernetesVersion) {}

  /** Unlike in pruning, `x-kubernetes-preserve-unknown-fields` here counts for everything below it. */
  schemaOf(schema: Json | undefined, isInOpen: boolean, isRoot = false): MergeSchema {
    const isOpen = isInOpen || preservesUnknownFields(schema);
    switch (ownValue(schema, 'type')) {
      case 'object':
        return { map: this.mapOf(schema, isOpen, isRoot) };
      case 'array':
        return { list: this.listOf(schema, isOpen) };
      case 'integer':
      case 'number':
        return NUMERIC;
      case 'boolean':
        return BOOLEAN;
      case 'string':
        return (ownValue(schema, 'format') ?? 'byte') === 'byte' ? STRING : ANY_SCALAR;
      default:
        return { scalar: 'untyped', list: this.listOf(schema, isOpen), map: this.mapOf(schema, isOpen, isRoot) };
    }
  }

  private listOf(schema: Json | undefined, isOpen: boolean): ListSchema {
    const [items, type] = [ownValue(schema, 'items'), ownValue(schema, 'x-kubernetes-list-type')];
    const keys = type === 'set' ? [] : type === 'map' ? ownValue(schema, 'x-kubernetes-list-map-keys') : undefined;
    return {
      items: items === undefined ? ATOMIC_JSON : this.schemaOf(items, isOpen),
      keys: Array.isArray(keys) ? keys.filter((key) => typeof key === 'string') : undefined,
    };
  }

  private mapOf(schema: Json | undefined, isOpen: boolean, isRoot: boolean): MapSchema {
    const properties = propertiesOf(schema);
    const isResource = isRoot || ownValue(schema, 'x-kubernetes-embedded-resource') === true;
    const field = remembered((name) => {
      if (isResource && name === 'metadata') return { schema: builtinMergeSchema('ObjectMeta', this.kubernetes) };
      if (isResource && (name === 'apiVersion' || name === 'kind')) return { schema: STRING };
      const property = ownValue(properties, name);
      if (property === undefined) return undefined;
      return { schema: this.schemaOf(property, isOpen), default: ownValue(property, 'default') ?? undefined };
    });
    const additional = ownValue(schema, 'additionalProperties');
    const isFree = additional ?? (isOpen || (!isResource && Object.keys(properties).length === 0));
    const others = isJsonObject(additional) ? this.schemaOf(additional, isOpen) : isFree ? FREE_JSON : undefined;
    return { field, others, isAtomic: ownValue(schema, 'x-kubernetes-map-type') === 'atomic' };
  }
}
