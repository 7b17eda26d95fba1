/** What a CRD's schema does to a custom resource: pruning, then nulls, then defaults. */
import { cloneJson, isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '#base';
import { isNullable, preservesUnknownFields, propertiesOf } from '../openapi.js';

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

export function withSchemaDefaults(object: JsonObject, schema: Json): JsonObject {
  return settleObject(object, schema, true, preservesUnknownFields(schema));
}

/** A list that preserves unknown fields does so for its items. */
function settle(value: Json, schema: Json | undefined, inOpenList = false): Json {
  const isOpen = inOpenList || preservesUnknownFields(schema);
  if (isJsonObject(value)) {
    return settleObject(value, schema, ownValue(schema, 'x-kubernetes-embedded-resource') === true, isOpen);
  }
  if (!Array.isArray(value)) return value;
  const items = ownValue(schema, 'items');
  return value.map((item) => settle(item === null && !isNullable(items) ? defaultOf(items) : item, items, isOpen));
}

function settleObject(object: JsonObject, schema: Json | undefined, isResource: boolean, isOpen: boolean): JsonObject {
  const properties = propertiesOf(schema);
  const others = ownValue(schema, 'additionalProperties');
  const result: JsonObject = {};
  for (const [key, given] of Object.entries(object)) {
    const member = ownValue(properties, key) ?? others;
    if ((isResource && RESOURCE_FIELDS.includes(key)) || (member === undefined && isOpen)) {
      setOwn(result, key, cloneJson(given));
    } else if (member !== undefined) {
      const allowsNull = isNullable(member) || !isJsonObject(member);
      const value = given === null && !allowsNull ? defaultOf(member) : given;
      if (value !== null || allowsNull) setOwn(result, key, settle(value, member));
    }
  }
  for (const [key, property] of Object.entries(properties)) {
    const value = defaultOf(property);
    if (value !== null && !Object.hasOwn(result, key)) setOwn(result, key, settle(value, property));
  }
  return result;
}

function defaultOf(schema: Json | undefined): Json {
  return ownValue(schema, 'default') ?? null;
}
