import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, ownValue, stringifyJson, type Json, type Path } from '#base';
import { propertiesOf } from '#k8s/schema';
import type { ConfigFault } from '#analysis/project';

/** Where a value of the right type breaks `required`, `enum` or a bound of its CRD's schema. */
export function brokenLimits(value: Json, schema: Json | undefined, path: Path = []): ConfigFault[] {
  if (value === null || !isJsonObject(schema)) return [];
  const faults = [notInEnum(value, schema), ...outOfBounds(value, schema)].flatMap((message) =>
    message ? { path, message } : [],
  );
  if (Array.isArray(value)) {
    return [...faults, ...value.flatMap((item, index) => brokenLimits(item, schema['items'], [...path, index]))];
  }
  if (!isJsonObject(value)) return faults;

  const member = (key: string): Json | undefined =>
    ownValue(propertiesOf(schema), key) ?? schema['additionalProperties'];
  // The server drops a null that the schema does not allow, and then fills in defaults.
  const isMissing = (key: string): boolean =>
    ownValue(member(key), 'default') === undefined &&
    (ownValue(value, key) === undefined || (value[key] === null && ownValue(member(key), 'nullable') !== true));
  const required = Array.isArray(schema['required']) ? (schema['required'] as string[]) : [];
  return [
    ...faults,
    ...required.filter(isMissing).map((key) => ({ path: [...path, key], message: 'is required' })),
    ...Object.entries(value).flatMap(([key, held]) => brokenLimits(held, member(key), [...path, key])),
  ];
}

function notInEnum(value: Json, schema: Json): string | false {
  const choices = ownValue(schema, 'enum');
  if (!Array.isArray(choices) || choices.some((choice) => isDeepStrictEqual(choice, value))) return false;
  return `must be one of ${choices.map((choice) => stringifyJson(choice)).join(', ')}`;
}

function outOfBounds(value: Json, schema: Json): (string | false)[] {
  const bounded = (size: number, least: string, most: string, unit: string): (string | false)[] => {
    const [low, high] = [ownValue(schema, least), ownValue(schema, most)];
    const verb = unit === '' ? 'be' : 'have';
    const excludes = (end: string): boolean => unit === '' && ownValue(schema, `exclusive${end}`) === true;
    return [
      typeof low === 'number' &&
        (size < low || (size === low && excludes('Minimum'))) &&
        `must ${verb} ${excludes('Minimum') ? 'more than' : 'at least'} ${low}${unit}`,
      typeof high === 'number' &&
        (size > high || (size === high && excludes('Maximum'))) &&
        `must ${verb} ${excludes('Maximum') ? 'less than' : 'at most'} ${high}${unit}`,
    ];
  };
  if (typeof value === 'number') return bounded(value, 'minimum', 'maximum', '');
  if (typeof value === 'string') return bounded([...value].length, 'minLength', 'maxLength', ' characters');
  if (Array.isArray(value)) return bounded(value.length, 'minItems', 'maxItems', ' items');
  return isJsonObject(value) ? bounded(Object.keys(value).length, 'minProperties', 'maxProperties', ' keys') : [];
}
