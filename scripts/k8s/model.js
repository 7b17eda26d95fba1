/**
 * Merges what several releases serve into one table of resources and types: `BuiltinData` of
 * compiler/k8s/schema/builtin-data.ts. A release is `{ version, discovery, schemas, goStruct }`.
 */
import { goName } from './names.js';
import { ALWAYS_THERE } from './overlay.js';

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';
const OPERATIONS = { create: 'CREATE', update: 'UPDATE', delete: 'DELETE' };
const SCALARS = { Quantity: 'quantity', Time: 'time', MicroTime: 'time', IntOrString: 'intOrString' };
const GO_SCALARS = { string: 'string', bool: 'boolean' };

/** Where two types have one name, the first of these packages keeps it. */
const PRECEDENCE = [
  'authentication.v1',
  'resource.v1',
  'core.v1',
  'rbac.v1',
  'admissionregistration.v1',
  'autoscaling.v2',
];

export function buildModel(releases) {
  const all = releases.map(({ version }) => version);
  const resources = new Map();
  const types = new Map();
  for (const release of releases) {
    const reader = new TypeReader(release, types);
    for (const resource of release.discovery.flatMap(resourcesOf)) {
      const key = [resource.group, resource.version, resource.plural, resource.subresource].join('/');
      const versions = [...(resources.get(key)?.versions ?? []), release.version];
      resources.set(key, { ...resource, type: reader.root(resource), versions });
    }
  }
  const names = shortNames([...types.keys()]);
  const named = [...types].map(([id, type]) => [names.get(id), mergeType(names.get(id), type, names)]);
  return {
    resources: [...resources]
      .sort(byKey)
      .map(([, { versions, ...rest }]) => ({ ...rest, type: names.get(rest.type), ...lifetime(versions, all) })),
    types: Object.fromEntries(named.sort(byKey)),
  };
}

const byKey = ([a], [b]) => (a < b ? -1 : 1);

function lifetime(versions, all) {
  return {
    ...(versions[0] !== all[0] && { since: versions[0] }),
    ...(versions.at(-1) !== all.at(-1) && { until: versions.at(-1) }),
  };
}

function resourcesOf(discovery) {
  const [version, group = ''] = discovery.groupVersion.split('/').reverse();
  return discovery.resources.map((resource) => {
    const [plural, subresource] = resource.name.split('/');
    const writes = Object.keys(OPERATIONS).filter((verb) => resource.verbs.includes(verb));
    return {
      group,
      version,
      kind: resource.kind,
      plural,
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      ...(subresource && { subresource }),
      ...(resource.group && { objectApiVersion: `${resource.group}/${resource.version}` }),
      operations: resource.kind.endsWith('Options') ? ['CONNECT'] : writes.map((verb) => OPERATIONS[verb]),
    };
  });
}

/** Adds one release's account of each type that its resources reach. */
class TypeReader {
  constructor(release, types) {
    Object.assign(this, { release, schemas: { ...release.schemas }, types });
  }

  root({ group, version, kind, scope, objectApiVersion, operations }) {
    const apiVersion = objectApiVersion ?? [group, version].filter(Boolean).join('/');
    const isIt = (gvk) => gvk.kind === kind && [gvk.group, gvk.version].filter(Boolean).join('/') === apiVersion;
    const id = operations.includes('CONNECT')
      ? this.connectOptions(kind)
      : Object.keys(this.schemas).find((name) => this.schemas[name]['x-kubernetes-group-version-kind']?.some(isIt));
    // A review is answered and not stored, so it needs no name.
    const metadata = kind.endsWith('Review') ? 'Template' : scope;
    return this.struct(id, id, { apiVersion, kind, metadata });
  }

  /** OpenAPI gives these only as query parameters. */
  connectOptions(kind) {
    const id = `io.k8s.api.core.v1.${kind}`;
    const schemaOf = ({ kind, element }) =>
      kind === 'slice'
        ? { type: 'array', items: schemaOf({ kind: element }) }
        : { type: GO_SCALARS[kind] ?? 'integer' };
    const fields = [...this.release.goStruct(goName(id))];
    this.schemas[id] = { properties: Object.fromEntries(fields.map(([name, field]) => [name, schemaOf(field)])) };
    return id;
  }

  /** Reads the schema `source` as the type `id`. `always` names fields that are known to be filled. */
  struct(id, source, root, always = []) {
    if (!this.types.has(id)) this.types.set(id, { versions: [], fields: new Map() });
    const type = this.types.get(id);
    const { version } = this.release;
    if (type.versions.includes(version)) return id;
    type.versions.push(version);
    const goFields = this.release.goStruct(goName(source));
    for (const [name, schema] of Object.entries(this.schemas[source].properties)) {
      const go = goFields.get(name);
      const isTypeMeta = root !== undefined && (name === 'apiVersion' || name === 'kind');
      if (!type.fields.has(name)) type.fields.set(name, []);
      type.fields.get(name).push({
        version,
        type: isTypeMeta ? { enum: [root[name]] } : this.type(schema, go, root?.metadata),
        pointer: go.kind === 'pointer',
        kept: go.kind === 'struct' ? !go.omitZero : !go.omitEmpty,
        merge: this.merge(schema),
        atomicItems: this.hasAtomicItems(schema),
        always: isTypeMeta || always.includes(name),
        default: schema.default && typeof schema.default !== 'object' ? schema.default : undefined,
      });
    }
    return id;
  }

  /** How server-side apply merges a field, where that is not the usual: lists are replaced whole, and the rest merged. */
  merge(schema) {
    const own = (name) => schema[`x-kubernetes-${name}`];
    if (schema.type === 'array') {
      const byStrategy = own('patch-strategy')?.includes('merge') && (own('patch-merge-key') ? 'map' : 'set');
      const listType = own('list-type') ?? byStrategy;
      if (listType === 'map') return own('list-map-keys') ?? [own('patch-merge-key')];
      return listType === 'set' ? 'set' : undefined;
    }
    return (own('map-type') ?? this.schemas[referenceOf(schema)]?.['x-kubernetes-map-type']) === 'atomic'
      ? 'atomic'
      : undefined;
  }

  /** Whether the items of a list are each replaced whole, though the list is merged. */
  hasAtomicItems(schema) {
    return schema.type === 'array' && this.merge(schema) !== undefined && this.merge(schema.items) === 'atomic';
  }

  type(schema, go, metadata = 'Template') {
    const reference = referenceOf(schema);
    if (reference === META) return this.metadata(metadata);
    if (reference) return this.reference(reference);
    if (schema.enum) return { enum: schema.enum };
    switch (schema.type) {
      case 'array':
        return { list: this.type(schema.items) };
      case 'object':
        return { map: this.type(schema.additionalProperties), ...(go?.element === 'slice' && { nullable: true }) };
      case 'string':
        return schema.format === 'byte' ? 'bytes' : 'string';
      case 'integer':
        return schema.format ?? 'int32';
      default:
        return schema.type;
    }
  }

  reference(id) {
    const schema = this.schemas[id];
    if (!schema.properties) return SCALARS[id.split('.').at(-1)] ?? 'any';
    const isKind = 'metadata' in schema.properties && 'x-kubernetes-group-version-kind' in schema;
    return this.struct(isKind ? id.replace(/\w+$/, 'Embedded$&') : id, id);
  }

  metadata(scope) {
    const always = { Template: [], Cluster: ['name'], Namespaced: ['name', 'namespace'] }[scope];
    return this.struct(scope === 'Cluster' ? META : META.replace(/\w+$/, `${scope}Meta`), META, undefined, always);
  }
}

const referenceOf = (schema) => (schema.allOf?.[0] ?? schema).$ref?.split('/').at(-1);

/** Upstream's name, where it is free. Else its version is added, or its group if it is another group's that has it. */
function shortNames(ids) {
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  const parsed = ids.map((id) => {
    const [group, version, name] = id.split('.').slice(-3);
    const rank = PRECEDENCE.indexOf(`${group}.${version}`);
    return { id, group, version, name, rank: rank >= 0 ? rank : PRECEDENCE.length + version.length };
  });
  const owners = new Map();
  const names = new Map();
  for (const type of parsed.sort((a, b) => a.rank - b.rank || (a.id < b.id ? -1 : 1))) {
    let { name } = type;
    if (owners.has(name) && owners.get(name).group !== type.group) name = capital(type.group) + name;
    if (owners.has(name)) name += capital(type.version);
    owners.set(name, type);
    names.set(type.id, name);
  }
  return names;
}

function mergeType(typeName, { versions, fields }, names) {
  const rename = (type) => {
    if (typeof type === 'string') return names.get(type) ?? type;
    return type.list ? { list: rename(type.list) } : type.map ? { ...type, map: rename(type.map) } : type;
  };
  const merged = [...fields].sort(byKey).map(([name, accounts]) => {
    const newest = accounts.at(-1);
    const keptIn = accounts.filter(({ kept }) => kept).map(({ version }) => version);
    // A field that some release gives as any string stays so: narrowing it would break policies that compile today.
    const isEnum = accounts.every(({ type }) => type.enum);
    const values = isEnum && [...new Set(accounts.flatMap(({ type }) => type.enum))].sort();
    const present = accounts.map(({ version }) => version);
    const field = {
      type: values ? { enum: values } : newest.type.enum ? 'string' : rename(newest.type),
      ...(newest.pointer && { pointer: true }),
      ...(keptIn.length > 0 && { kept: keptIn.length === versions.length || keptIn }),
      ...((newest.always || ALWAYS_THERE[typeName]?.includes(name)) && { always: true }),
      ...(newest.default !== undefined && { default: newest.default }),
      ...(newest.merge && { merge: newest.merge }),
      ...(newest.atomicItems && { atomicItems: true }),
      ...lifetime(present, versions),
    };
    return [name, field];
  });
  return Object.fromEntries(merged);
}
