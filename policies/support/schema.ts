/** The parts of a CRD's schema. A pack names only the fields that it reads, so its objects are open to others. */
import type { JsonMap } from 'vapc';

export const text = { type: 'string' };
export const flag = { type: 'boolean' };
export const freeForm = { 'x-kubernetes-preserve-unknown-fields': true, nullable: true };

export const listOf = (items: JsonMap): JsonMap => ({ type: 'array', items });

export const mapOf = (values: JsonMap): JsonMap => ({ type: 'object', additionalProperties: values });

export const objectOf = (properties: JsonMap, ...required: string[]): JsonMap => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
  ...(required.length > 0 && { required }),
});
