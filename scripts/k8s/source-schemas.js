/** From Go source, the two things that a server gives: each type's OpenAPI schema, and its struct's JSON fields. */
import { schemaId } from './names.js';

const SCALARS = {
  string: { type: 'string' },
  bool: { type: 'boolean' },
  int: { type: 'integer', format: 'int32' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  float64: { type: 'number' },
};

/** These are marked `+enum`, but a server's OpenAPI gives them as plain strings. */
const NOT_PUBLISHED_AS_ENUMS = ['ReinvocationPolicyType', 'ScopeType'].map(
  (name) => `k8s.io/api/admissionregistration/v1.${name}`,
);

export class SourceSchemas {
  /** By id, each struct that `add` has reached. */
  schemas = {};

  constructor(packageAt) {
    this.packageAt = packageAt;
  }

  /** Makes the schema of a struct, and of all that it holds. */
  add(name) {
    const id = schemaId(name);
    if (id in this.schemas) return id;
    const { markers, owner, short } = this.declaration(name);
    const schema = (this.schemas[id] = { 'x-kubernetes-map-type': markers.structType?.[0] });
    // Such a type, as Quantity, writes its JSON itself.
    if (owner.methods.has(`${short}.OpenAPISchemaType`)) return id;
    const properties = this.fields(name).map((field) => [field.name, this.property(field)]);
    if (properties.length > 0) schema.properties = Object.fromEntries(properties);
    if (markers['k8s:deepcopy-gen:interfaces']) {
      const version = name.split('/').at(-1).split('.')[0];
      schema['x-kubernetes-group-version-kind'] = [{ group: owner.group, version, kind: short }];
    }
    return id;
  }

  /** The same as go-structs.js reads from a binary. */
  goStruct(name) {
    const describe = ({ type, options }) => {
      const { slice, map } = this.underlying(type);
      const [omitEmpty, omitZero] = ['omitempty', 'omitzero'].map((option) => options.includes(option));
      return { kind: this.kind(type), element: (slice ?? map) && this.kind(slice ?? map), omitEmpty, omitZero };
    };
    return new Map(this.fields(name).map((field) => [field.name, describe(field)]));
  }

  fields(name) {
    const { owner } = this.declaration(name);
    return this.underlying({ name }).fields.flatMap((field) =>
      field.name === '' ? this.fields(field.type.name) : { ...field, owner },
    );
  }

  property({ type, markers, tag, owner }) {
    const [written] = markers.default ?? [];
    const constant = /^ref\((\w+)\)$/.exec(written)?.[1];
    const extensions = {
      default: constant ? owner.constants.get(constant).value : written && JSON.parse(written),
      'x-kubernetes-list-type': markers.listType?.[0],
      'x-kubernetes-list-map-keys': markers.listMapKey,
      'x-kubernetes-map-type': (markers.mapType ?? markers.structType)?.[0],
      'x-kubernetes-patch-strategy': tag('patchStrategy'),
      'x-kubernetes-patch-merge-key': tag('patchMergeKey'),
    };
    return { ...this.schema(type), ...extensions };
  }

  schema(type) {
    if (type.pointer) return this.schema(type.pointer);
    if (type.slice?.name === 'byte') return { type: 'string', format: 'byte' };
    if (type.slice) return { type: 'array', items: this.schema(type.slice) };
    if (type.map) return { type: 'object', additionalProperties: this.schema(type.map) };
    if (!isDeclared(type.name)) return SCALARS[type.name] ?? unknownType(type.name);
    if (this.underlying(type).fields) return { $ref: `#/components/schemas/${this.add(type.name)}` };
    const { markers, is, owner, short } = this.declaration(type.name);
    if ((!markers.enum && !markers['k8s:enum']) || NOT_PUBLISHED_AS_ENUMS.includes(type.name)) return this.schema(is);
    const values = [...owner.constants.values()].filter((constant) => constant.type === short);
    return { type: 'string', enum: [...new Set(values.map((constant) => this.constantText(constant)))].sort() };
  }

  constantText({ value, sameAs }) {
    if (!sameAs) return value;
    const [path, short] = splitName(sameAs);
    return this.constantText(this.packageAt(path).constants.get(short));
  }

  kind(type) {
    const { name, ...compound } = this.underlying(type);
    if (name) return ['string', 'bool', 'interface'].includes(name) ? name : 'number';
    return compound.fields ? 'struct' : Object.keys(compound)[0];
  }

  underlying(type) {
    return isDeclared(type.name) ? this.underlying(this.declaration(type.name).is) : type;
  }

  declaration(name) {
    const [path, short] = splitName(name);
    const owner = this.packageAt(path);
    return { ...(owner.types.get(short) ?? unknownType(name)), owner, short };
  }
}

const splitName = (name) => name.split(/\.(?=\w+$)/);
const isDeclared = (name) => name?.includes('.') === true;

function unknownType(name) {
  throw new Error(`the Go type ${name} has no schema here`);
}
