/** The JSON that the server makes of the `value` of a `JSONPatch{…}`. It goes by way of protobuf's `Value`. */
import { setOwn, WholeDouble, type Json, type JsonObject } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import {
  goFormOf,
  isDouble,
  isList,
  isMap,
  mapEntries,
  numberOf,
  ObjectValue,
  Optional,
  timeText,
  typeOf,
  Uint,
  type CelValue,
} from '#cel';
import { NESTED_OBJECTS_SINCE } from '../releases.js';
import { goDataOf, isGoMap, requireTypeNames, Unreadable, type GoData } from './go-data.js';
import { crash, PatchError } from './patch-error.js';

export function jsonValueOf(value: CelValue, kubernetes: KubernetesVersion): Json {
  if (value instanceof ObjectValue && !value.isUnwrapped) requireTypeNames(value);
  return new Converter(kubernetes).fromCel(value, false);
}

const unmarshallable = (why: string): PatchError =>
  new PatchError(`JSONPath valueExpression evaluated to a type that could not marshal to JSON: ${why}`);

class Converter {
  constructor(private readonly kubernetes: KubernetesVersion) {}

  /** `isItem` is set for the member of a list or a map. */
  fromCel(value: CelValue, isItem: boolean): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (isDouble(value)) return asDouble(numberOf(value));
    if (typeof value === 'number') return value;
    if (typeof value === 'bigint') return String(value);
    if (value instanceof Uint) return Number.isSafeInteger(numberOf(value)) ? numberOf(value) : String(value.value);
    if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
    if (value instanceof ObjectValue) return value.isUnwrapped ? this.unwrapped(value) : this.object(value, isItem);
    if (value instanceof Optional) {
      if (value.value === undefined) throw unmarshallable('optional.none() dereference');
      return this.fromCel(value.value, isItem);
    }
    if (isList(value)) {
      const isJoined = goFormOf(value) === undefined;
      return value.map((item) =>
        isJoined && item instanceof ObjectValue ? this.unwrapped(item) : this.fromCel(item, true),
      );
    }
    if (isMap(value)) {
      const map: JsonObject = {};
      for (const [key, member] of mapEntries(value)) {
        if (typeof key !== 'string')
          throw unmarshallable(`unsupported type conversion from '${typeOf(key).name}' to string`);
        setOwn(map, key, this.fromCel(member, true));
      }
      return map;
    }
    const text = timeText(value);
    if (text !== undefined) return text;
    const name = typeOf(value).name.split('.').at(-1);
    if (name === 'type') throw unmarshallable("type conversion not supported for 'type'");
    if (name === 'JSONPatch') throw unmarshallable('cannot convert to native type: *structpb.Value');
    throw unmarshallable(`type conversion error from '${name}' to '*structpb.Value'`);
  }

  /** `Object.…{}` gives protobuf a `Struct` where a `Value` is wanted. Alone that is harmless, but not as an item. */
  private object(object: ObjectValue, isItem: boolean): Json {
    const data = goDataOf(object, this.kubernetes);
    if (data instanceof Unreadable) throw unmarshallable(data.description);
    const json = mapLeaves(data, protobufLeaf);
    if (!isItem || isAtLeast(this.kubernetes, NESTED_OBJECTS_SINCE)) return json;
    throw crash(`the \`value\` of a JSONPatch is a list or a map that holds ${object.type.name}{…}`);
  }

  /** An object that has become a Go map is read by CEL again, which knows what protobuf does not. */
  private unwrapped(object: ObjectValue): Json {
    return mapLeaves(goDataOf(object, this.kubernetes), (leaf) =>
      this.fromCel(leaf instanceof Unreadable ? leaf.value : leaf, true),
    );
  }
}

type Leaf = Exclude<Json, object> | WholeDouble | Unreadable;

function mapLeaves(data: GoData, convert: (leaf: Leaf) => Json): Json {
  if (Array.isArray(data)) return data.map((item) => mapLeaves(item, convert));
  if (!isGoMap(data)) return convert(data);
  return Object.fromEntries(Object.entries(data).map(([key, member]) => [key, mapLeaves(member, convert)]));
}

/** Protobuf reads a Go value itself, and makes a double of every number. */
function protobufLeaf(leaf: Leaf): Json {
  const value = leaf instanceof Unreadable ? leaf.value : leaf;
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (typeof value === 'bigint' || isDouble(value) || value instanceof Uint) return asDouble(numberOf(value));
  if (leaf instanceof Unreadable) throw unmarshallable(`proto: invalid type: ${leaf.description}`);
  return leaf;
}

/** A double is written as text, where `2.0` is `2`, and so is an int when the object is read again. */
function asDouble(number: number): Json {
  if (!Number.isFinite(number)) throw unmarshallable(`json: ${number} is not a number that JSON can hold`);
  if (!Number.isInteger(number) || Number.isSafeInteger(number)) return number + 0;
  return Math.abs(number) < 2 ** 63 ? BigInt(String(number)) : new WholeDouble(number);
}
