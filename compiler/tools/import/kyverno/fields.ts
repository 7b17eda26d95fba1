/** Reads the fields of a Kyverno manifest. A field of the wrong type leaves its rule out, and is never taken as absent. */
import { describeType, isJsonObject, ownValue, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';

export const malformed = (reason: string): Untranslatable =>
  new Untranslatable(reason, 'correct it, and import it again');

function typed<T extends Json>(
  parent: Json | undefined,
  key: string,
  what: string,
  fits: (value: Json) => boolean,
): T | undefined {
  const value = ownValue(parent, key) ?? undefined;
  if (value !== undefined && !fits(value))
    throw malformed(`\`${key}\` has to be ${what}, and is ${describeType(value)}`);
  return value as T | undefined;
}

const isString = (value: Json): boolean => typeof value === 'string';

export const textAt = (parent: Json | undefined, key: string): string | undefined =>
  typed<string>(parent, key, 'a string', isString);

export const objectAt = (parent: Json | undefined, key: string): JsonObject | undefined =>
  typed<JsonObject>(parent, key, 'an object', isJsonObject);

export const textsAt = (parent: Json | undefined, key: string): string[] =>
  typed<string[]>(parent, key, 'a list of strings', (value) => Array.isArray(value) && value.every(isString)) ?? [];

export const objectsAt = (parent: Json | undefined, key: string): JsonObject[] =>
  typed<JsonObject[]>(parent, key, 'a list of objects', (value) => Array.isArray(value) && value.every(isJsonObject)) ??
  [];

export const textMapAt = (parent: Json | undefined, key: string): Record<string, string> =>
  typed<Record<string, string>>(
    parent,
    key,
    'a map of strings',
    (value) => isJsonObject(value) && Object.values(value).every(isString),
  ) ?? {};

/** Older releases of Kyverno store what is not set as empty objects, such as `generate: { clone: {} }`. */
export const isUnset = (value: Json | undefined): boolean =>
  value == null || (isJsonObject(value) && Object.values(value).every(isUnset));

/** A field that vapc does not know could change what a rule means. */
export function requireKnownKeys(object: JsonObject | undefined, where: string, known: string): void {
  const unknown = Object.keys(object ?? {}).find((key) => !isUnset(object![key]) && !known.split(' ').includes(key));
  if (unknown !== undefined) throw new Untranslatable(`vapc has no translation for \`${unknown}\` in ${where}`);
}
