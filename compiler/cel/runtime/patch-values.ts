/** The values of `Object{…}` and `JSONPatch{…}`, which only the steps of a mutating policy can make. */
import { objectType, type CelType } from '../types.js';
import { describeValue, goText, goTypeName } from './describe.js';
import { equals } from './equality.js';
import { Optional } from './optional.js';
import { Boxed, CelError, type CelResult, type CelValue } from './value.js';

export const JSON_PATCH = objectType('JSONPatch');

export class ObjectValue extends Boxed {
  /** @param isUnwrapped The server has turned it into a plain map, which has no type name to check. See `rewrap.ts`. */
  constructor(
    readonly type: CelType,
    override readonly fields: ReadonlyMap<string, CelValue>,
    readonly isUnwrapped = false,
  ) {
    super();
  }

  equals(other: CelValue): boolean {
    return other instanceof ObjectValue && other.type.name === this.type.name && sameFields(this.fields, other.fields);
  }

  override isZero(): boolean {
    return this.fields.size === 0;
  }

  describe(): string {
    return describeStruct(this.type, this.fields);
  }
}

export class JsonPatchValue extends Boxed {
  readonly type = JSON_PATCH;

  constructor(override readonly fields: ReadonlyMap<string, CelValue>) {
    super();
  }

  /** Empty if it is not set. */
  text(name: 'op' | 'path' | 'from'): string {
    return (this.fields.get(name) ?? '') as string;
  }

  equals(other: CelValue): boolean {
    return other instanceof JsonPatchValue && sameFields(this.fields, other.fields);
  }

  describe(): string {
    return describeStruct(this.type, this.fields);
  }
}

/** Sets a field of a literal. An optional one (`?name: x`) with no value removes the field. */
export function setField(
  fields: Map<string, CelValue>,
  name: string,
  value: CelResult,
  optional: boolean,
): CelError | undefined {
  if (value instanceof CelError) return value;
  if (!optional) return void fields.set(name, value);
  if (!(value instanceof Optional)) {
    return new CelError(`cannot initialize optional entry '${name}' from non-optional value ${goText(value)}`);
  }
  return void (value.value === undefined ? fields.delete(name) : fields.set(name, value.value));
}

export function makeStruct(type: CelType, fields: Map<string, CelValue>): CelResult {
  if (type.name !== JSON_PATCH.name) return new ObjectValue(type, fields);
  for (const [name, given] of fields) {
    if (name === 'value') continue;
    if (!['op', 'path', 'from'].includes(name)) return new CelError(`unexpected JSONPatchType field: ${name}`);
    const text = given instanceof Optional ? (given.value ?? given) : given;
    if (typeof text === 'string') fields.set(name, text);
    else return new CelError(`unexpected type ${nativeTypeName(text)} for JSONPatchType '${name}' field`);
  }
  return new JsonPatchValue(fields);
}

const NATIVE_TYPES: Readonly<Record<string, string>> = {
  'types.Int': 'int64',
  'types.Double': 'float64',
  'types.Bool': 'bool',
  'types.Null': 'structpb.NullValue',
  '*types.Optional': '<nil>',
  '*types.baseList': '[]interface {}',
  '*types.baseMap': 'map[string]interface {}',
};

const nativeTypeName = (value: CelValue): string => NATIVE_TYPES[goTypeName(value)] ?? goTypeName(value);

function sameFields(a: ReadonlyMap<string, CelValue>, b: ReadonlyMap<string, CelValue>): boolean {
  return a.size === b.size && [...a].every(([name, value]) => b.has(name) && equals(value, b.get(name)!) === true);
}

function describeStruct({ name }: CelType, fields: ReadonlyMap<string, CelValue>): string {
  return `${name}{${[...fields].map(([field, value]) => `${field}: ${describeValue(value)}`).join(', ')}}`;
}
