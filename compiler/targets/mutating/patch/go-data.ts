/**
 * What the server makes of `Object{…}`. It asks each field for its Go value, and unpacks a list or a map that CEL built
 * for one level only. What lies deeper stays in CEL's own form, which no later stage can read. So a map literal works as
 * a field, but not in a list or in another map, while data that comes from the request works at any depth.
 */
import { setOwn, WholeDouble, type Json, type JsonObject } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import {
  Boxed,
  describeValue,
  goFormOf,
  goTypeName,
  isList,
  isMap,
  mapEntries,
  ObjectValue,
  Optional,
  type CelValue,
} from '#cel';
import { NESTED_OBJECTS_SINCE } from '../releases.js';
import { PatchError } from './patch-error.js';

/** JSON, but for the parts that are `Unreadable`. */
export type GoData = Exclude<Json, object> | WholeDouble | Unreadable | GoData[] | GoMap;

export interface GoMap {
  [key: string]: GoData;
}

/** A Go value that is no JSON: CEL's null, bytes, a uint, a quantity, or a list or map that was not unpacked. */
export class Unreadable {
  constructor(
    readonly value: CelValue,
    readonly description = describeValue(value),
  ) {}
}

/** What `field: []` becomes. In a custom resource CEL still reads it as a list, but it is written as null. */
const NIL_LIST: GoData[] = [];

/** A custom resource after a trip through JSON text, in which `2.0` is `2`. It shares what stays the same. */
export function asWritten(object: JsonObject): JsonObject {
  const written = (value: Json): Json => {
    if (value instanceof WholeDouble) return Number.isSafeInteger(value.value) ? value.value + 0 : value;
    if (typeof value !== 'object' || value === null || value === NIL_LIST) return value === NIL_LIST ? null : value;
    const members = Object.entries(value).map(([key, member]) => [key, written(member), member] as const);
    if (members.every(([, now, was]) => now === was)) return value;
    return Array.isArray(value)
      ? members.map(([, now]) => now)
      : Object.fromEntries(members.map(([key, now]) => [key, now]));
  };
  return written(object) as JsonObject;
}

export function isGoMap(data: GoData | undefined): data is GoMap {
  return (
    typeof data === 'object' &&
    data !== null &&
    !Array.isArray(data) &&
    !(data instanceof Unreadable || data instanceof WholeDouble)
  );
}

export function goDataOf(value: CelValue, kubernetes: KubernetesVersion): GoData {
  if (value === null || value instanceof Uint8Array) return new Unreadable(value);
  if (typeof value !== 'object' || value instanceof WholeDouble) return value;
  if (value instanceof Optional) return value.value === undefined ? null : goDataOf(value.value, kubernetes);
  if (value instanceof ObjectValue) return objectData(value, kubernetes);
  const form = goFormOf(value);
  const isUnreadable = form === 'built' || (form === 'strings' && !isAtLeast(kubernetes, NESTED_OBJECTS_SINCE));
  if (isUnreadable || value instanceof Boxed) return new Unreadable(value);
  // A list that `+` joined has asked its items for their Go values. Those of the request are Go values already.
  return isList(value) ? value.map((item) => (item === null ? null : goDataOf(item, kubernetes))) : (value as GoMap);
}

function objectData(object: ObjectValue, kubernetes: KubernetesVersion): GoData {
  const data: GoMap = {};
  for (const [name, given] of object.fields) {
    const value = contentOf(given);
    if (goFormOf(value) !== 'built') {
      setOwn(data, name, goDataOf(given, kubernetes));
    } else if (isList(value)) {
      setOwn(data, name, value.length === 0 ? NIL_LIST : value.map((item) => goDataOf(item, kubernetes)));
    } else if (isMap(value)) {
      const map: GoMap = {};
      for (const [key, member] of mapEntries(value)) {
        if (typeof key !== 'string') {
          const fault = `map key ${goQuoted(key)} is of type ${goTypeName(key)}, not string`;
          return new Unreadable(object, `fail to convert field "${name}": ${fault}`);
        }
        setOwn(map, key, goDataOf(member, kubernetes));
      }
      setOwn(data, name, map);
    }
  }
  return data;
}

/** Go's `%q`, which takes a number for a character. */
function goQuoted(key: CelValue): string {
  if (typeof key !== 'number' || !Number.isInteger(key) || key < 0 || key > 126) return describeValue(key);
  return `'${key < 32 ? `\\x${key.toString(16).padStart(2, '0')}` : String.fromCharCode(key)}'`;
}

/** An optional's Go value is that of its content. */
function contentOf(value: CelValue): CelValue {
  return value instanceof Optional && value.value !== undefined ? contentOf(value.value) : value;
}

/** Throws unless each type is named for the path that leads to it, such as `Object.spec` in the field `spec`. */
export function requireTypeNames(root: ObjectValue): void {
  const faults: string[] = [];
  const visit = (given: CelValue, expected: string): void => {
    if (given instanceof ObjectValue && !given.isUnwrapped) {
      const { name } = given.type;
      if (name !== expected) {
        faults.push(
          `unexpected type name "${name}", expected "${expected}", which matches field name path from root Object type`,
        );
      }
      for (const [field, value] of given.fields) visit(value, `${expected}.${field}`);
    }
    const value = contentOf(given);
    if (goFormOf(value) !== 'built') return;
    const members = isList(value) ? value : isMap(value) ? mapEntries(value).map(([, member]) => member) : [];
    for (const member of members) visit(member, expected);
  };
  visit(root, root.type.name);
  if (faults.length > 0) throw new PatchError(`type mismatch: ${faults.join('\n')}`);
}
