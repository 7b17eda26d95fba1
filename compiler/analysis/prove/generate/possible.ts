/** Whether an object would get past the server's validation, as far as vapc can tell. One that would not is no finding. */
import { propertiesOf } from '../../../k8s/schema/openapi.js';
import type { ObjectShape, Shape } from '../../../k8s/schema/shape.js';
import { isJsonObject, ownValue, WholeDouble, type Json } from '../../../base/json.js';
import { isDemanded, memberOf } from './values.js';
import { EACH } from './reads.js';

const NAME = /^[^/%\s]+$/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;
const QUALIFIED_NAME = /^([a-z0-9][-a-z0-9.]*\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** `schema` is the CRD's, which says more than a shape: patterns, and lower bounds. A built-in kind has none. */
export function isPossible(object: Json, shape: Shape, schema: Json | undefined, isBuiltin: boolean): boolean {
  const withinShape = (value: Json, expected: Shape): boolean => {
    if (expected.kind === 'string' && typeof value === 'string') {
      return value.length <= (expected.maxLength ?? Infinity) && expected.enum?.includes(value) !== false;
    }
    if (expected.kind === 'int' && typeof value === 'number') return !isBuiltin || value >= 0;
    if (expected.kind === 'list' && Array.isArray(value) && value.length > (expected.maxItems ?? Infinity))
      return false;
    if (expected.kind === 'object' && !isValidBuiltin(value, expected)) return false;
    return membersOf(value).every(([key, member]) => {
      const field = memberOf(expected, Array.isArray(value) ? EACH : key);
      // What a built-in kind requires, such as a Pod's containers, it also requires to be non-empty.
      const isEmpty = member === '' || (Array.isArray(member) && member.length === 0);
      const isBlank = isBuiltin && field?.required === true && !field.nullable && isEmpty && key !== 'apiGroup';
      return field === undefined || (!isBlank && withinShape(member, field.shape));
    });
  };
  return hasValidMetadata(ownValue(object, 'metadata')) && withinShape(object, shape) && withinSchema(object, schema);
}

/** The validation of those built-in types that policies most often look into. */
function isValidBuiltin(value: Json, shape: ObjectShape): boolean {
  const has = (key: string): boolean => membersOf(ownValue(value, key)).length > 0;
  if (shape.name !== 'PolicyRule') return !isDemanded(shape, 'image') || Boolean(ownValue(value, 'image'));
  const places = has('nonResourceURLs')
    ? !['apiGroups', 'resources', 'resourceNames'].some(has)
    : has('apiGroups') && has('resources');
  return has('verbs') && places;
}

function membersOf(value: Json | undefined): [string, Json][] {
  return Array.isArray(value) || isJsonObject(value) ? Object.entries(value) : [];
}

function hasValidMetadata(metadata: Json | undefined): boolean {
  const fits = (value: Json | undefined, pattern: RegExp): boolean => typeof value !== 'string' || pattern.test(value);
  const [labels = [], annotations = [], finalizers = []] = ['labels', 'annotations', 'finalizers'].map((key) =>
    membersOf(ownValue(metadata, key)),
  );
  return (
    fits(ownValue(metadata, 'name'), NAME) &&
    fits(ownValue(metadata, 'namespace'), NAMESPACE) &&
    labels.every(([, value]) => fits(value, LABEL_VALUE)) &&
    [...labels, ...annotations].every(([key]) => fits(key, QUALIFIED_NAME)) &&
    finalizers.every(([, value]) => fits(value, QUALIFIED_NAME))
  );
}

function withinSchema(value: Json, schema: Json | undefined): boolean {
  if (!isJsonObject(schema)) return true;
  const bound = (key: string, otherwise: number): number => {
    const given = schema[key] instanceof WholeDouble ? schema[key].value : schema[key];
    return typeof given === 'number' ? given : otherwise;
  };
  if (typeof value === 'string') return value.length >= bound('minLength', 0) && matches(value, schema['pattern']);
  if (typeof value === 'number') {
    const [least, most] = [bound('minimum', -Infinity), bound('maximum', Infinity)];
    return (
      (schema['exclusiveMinimum'] ? value > least : value >= least) &&
      (schema['exclusiveMaximum'] ? value < most : value <= most)
    );
  }
  if (Array.isArray(value))
    return value.length >= bound('minItems', 0) && value.every((item) => withinSchema(item, schema['items']));
  if (!isJsonObject(value)) return true;
  const members = Object.entries(value);
  return (
    members.length >= bound('minProperties', 0) &&
    members.every(([key, member]) =>
      withinSchema(member, ownValue(propertiesOf(schema), key) ?? schema['additionalProperties']),
    )
  );
}

/** A pattern that JavaScript cannot read is taken to refuse the text, so that no finding rests on a guess. */
function matches(text: string, pattern: Json | undefined): boolean {
  try {
    return typeof pattern !== 'string' || new RegExp(pattern).test(text);
  } catch {
    return false;
  }
}
