/** A type as the checker knows it. Two types are the same when `sameType` says so; identity means nothing. */
export interface CelType {
  readonly kind:
    | 'dyn'
    | 'null'
    | 'bool'
    | 'int'
    | 'uint'
    | 'double'
    | 'string'
    | 'bytes'
    | 'timestamp'
    | 'duration'
    | 'list'
    | 'map'
    | 'type'
    /** Known by its name and parameters alone, as an optional is. */
    | 'opaque'
    /** A message type, which may have fields. */
    | 'object'
    | 'parameter'
    /** The type of what has already been reported, which fits everywhere. */
    | 'error';
  /** The name at run time, as `type(x)` gives it. */
  readonly name: string;
  readonly parameters: readonly CelType[];
  /** What can be selected from an object type. */
  readonly fields?: ReadonlyMap<string, CelType>;
}

const simple = (kind: CelType['kind'], name: string = kind): CelType => ({ kind, name, parameters: [] });

export const DYN = simple('dyn');
export const NULL = simple('null', 'null_type');
export const BOOL = simple('bool');
export const INT = simple('int');
export const UINT = simple('uint');
export const DOUBLE = simple('double');
export const STRING = simple('string');
export const BYTES = simple('bytes');
export const TIMESTAMP = simple('timestamp', 'google.protobuf.Timestamp');
export const DURATION = simple('duration', 'google.protobuf.Duration');
export const ERROR = simple('error', '!error!');

export const listOf = (element: CelType): CelType => ({ kind: 'list', name: 'list', parameters: [element] });
export const mapOf = (key: CelType, value: CelType): CelType => ({
  kind: 'map',
  name: 'map',
  parameters: [key, value],
});
export const opaqueType = (name: string, ...parameters: CelType[]): CelType => ({ kind: 'opaque', name, parameters });
export const optionalOf = (value: CelType): CelType => opaqueType('optional_type', value);
export const typeParameter = (name: string): CelType => simple('parameter', name);

/** The type of a type: `type(int)`, or with no argument just `type`. */
export const typeType = (...of: [] | [CelType]): CelType => ({ kind: 'type', name: 'type', parameters: of });

export function objectType(
  name: string,
  fields?: ReadonlyMap<string, CelType> | Readonly<Record<string, CelType>>,
): CelType {
  const type = simple('object', name);
  if (fields === undefined) return type;
  return { ...type, fields: fields instanceof Map ? fields : new Map(Object.entries(fields)) };
}

export function isOptionalType(type: CelType): boolean {
  return type.kind === 'opaque' && type.name === 'optional_type';
}

export function sameType(a: CelType, b: CelType): boolean {
  return (
    a === b ||
    (a.kind === b.kind &&
      a.name === b.name &&
      a.parameters.length === b.parameters.length &&
      a.parameters.every((parameter, i) => sameType(parameter, b.parameters[i]!)))
  );
}

/** A type as the checker's messages spell it: `list(string)`, `null`, `timestamp`. */
export function describeType(type: CelType): string {
  const name = ['null', 'timestamp', 'duration'].includes(type.kind) ? type.kind : type.name;
  return type.parameters.length === 0 ? name : `${name}(${type.parameters.map(describeType).join(', ')})`;
}

/** A type by its full name, as the server's other messages spell it: `null_type`, `google.protobuf.Timestamp`. */
export function fullTypeName(type: CelType): string {
  const name = type.kind === 'parameter' ? `<${type.name}>` : type.name;
  return type.parameters.length === 0 ? name : `${name}(${type.parameters.map(fullTypeName).join(', ')})`;
}
