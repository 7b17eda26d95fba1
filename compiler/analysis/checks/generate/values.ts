/** Values that a shape allows: one plain sample, and the variants that tend to find mistakes. */
import { setOwn, type Json, type JsonObject } from '#base';
import { ANY, type Field, type ObjectShape, type Shape, type StringShape } from '#k8s/schema';
import { EACH, type Read, type ReadStep } from './reads.js';

/** Takes a field's value, and gives the value to try in its place. `undefined` means that the field is absent. */
export type ValueVariant = (current: Json | undefined) => Json | undefined;

const LONG_LIST = 12;
const MOST_CONSTANTS = 40;
const DEEPEST_SAMPLE = 24;

const FORMATS: Readonly<Record<string, readonly string[]>> = {
  quantity: ['1', '0', '100m', '1536Mi', '1e6'],
  'date-time': ['2026-01-01T00:00:00Z', '1970-01-01T00:00:01Z'],
  date: ['2026-01-01'],
  duration: ['1m', '0s', '1h30m'],
  byte: ['eA==', ''],
  uri: ['https://example.com/', '/path'],
  email: ['someone@example.com'],
  hostname: ['example.com'],
  ipv4: ['192.0.2.1', '10.0.0.1'],
  ipv6: ['2001:db8::1'],
  cidr: ['192.0.2.0/24', '2001:db8::/32'],
  mac: ['00:00:5e:00:53:01'],
  uuid: ['00000000-0000-4000-8000-000000000000'],
};

/** The member of a list, map or object that a step leads to. */
export function memberOf(shape: Shape, step: ReadStep): Field | undefined {
  const optional = (inner: Shape, nullable = false): Field => ({ shape: inner, required: false, nullable });
  if (shape.kind === 'any')
    return shape.among ? shape.among.map((member) => memberOf(member, step)).find(Boolean) : optional(ANY);
  if (shape.kind === 'map') return optional(shape.values, shape.nullableValues);
  if (shape.kind === 'list') return step === EACH ? optional(shape.items, shape.nullableItems) : undefined;
  if (shape.kind !== 'object' || step === EACH) return undefined;
  return shape.fields.get(step) ?? (shape.open ? optional(ANY) : undefined);
}

/** Whether the server as a rule refuses an object that lacks this field, although its schema calls it optional. */
export function isDemanded({ name = '' }: ObjectShape, key: string): boolean {
  return name === 'PolicyRule'
    ? key === 'apiGroups' || key === 'resources'
    : key === 'image' && name.endsWith('Container');
}

/** A plain value of a shape. It has every required field, and every field in `read`. */
export function sampleOf(shape: Shape, read?: Read, depth = 0): Json {
  if (shape.kind === 'any' && shape.among) return sampleOf(shape.among[0]!, read, depth);
  switch (shape.kind) {
    case 'bool':
      return true;
    case 'int':
      return shape.enum?.[0] ?? 1;
    case 'number':
    case 'intOrString':
      return 1;
    case 'string':
      return closedTexts(shape)?.[0] ?? 'x';
    case 'list':
      return depth > DEEPEST_SAMPLE ? [] : [sampleOf(shape.items, read?.children.get(EACH), depth + 1)];
    default: {
      const required =
        shape.kind === 'object'
          ? [...shape.fields].filter(([key, field]) => field.required || isDemanded(shape, key))
          : [];
      const sample: JsonObject = {};
      for (const key of new Set([...required.map(([name]) => name), ...(read?.children.keys() ?? [])])) {
        const field = memberOf(shape, key);
        if (!field || key === EACH || depth > DEEPEST_SAMPLE) continue;
        setOwn(sample, key, field.default ?? sampleOf(field.shape, read?.children.get(key), depth + 1));
      }
      return sample;
    }
  }
}

/** The values to try in a field. With `gentle` they are only absence, emptiness and the policy's own constants. */
export function variantsOf({ shape, required, nullable }: Field, read: Read, gentle: boolean): ValueVariant[] {
  if (shape.kind === 'any' && shape.among)
    return shape.among.flatMap((member, i) =>
      variantsOf({ shape: member, required: required || i > 0, nullable: nullable && i === 0 }, read, gentle),
    );
  const constants = [...read.constants].slice(0, MOST_CONSTANTS);
  const texts = constants.filter((constant) => typeof constant === 'string');
  const numbers = constants.filter((constant) => typeof constant === 'number');
  const anyText = gentle ? texts : ['', 'x', ...texts.flatMap((text) => [text, `${text}x`, `x${text}`])];
  const anyNumber = [
    ...numbers.flatMap((number) => [number - 1, number, number + 1]),
    ...(gentle ? [] : [0, 1, 1_000_003]),
  ];

  function fixedValues(): Json[] {
    switch (shape.kind) {
      case 'bool':
        return [true, false];
      case 'int':
        return [...(shape.enum ?? anyNumber.map(Math.floor))];
      case 'number':
        return [...anyNumber, 0.5];
      case 'intOrString':
        return [...anyNumber.map(Math.floor), ...(gentle ? texts : ['50%', ...texts])];
      case 'string':
        return [...(shape.enum ?? (closedTexts(shape) ? [...(closedTexts(shape) ?? []), ...texts] : anyText))];
      case 'list':
        return [[]];
      case 'map':
        return gentle ? [{}] : [{}, sampleOf(shape, read)];
      case 'object':
        return gentle ? [] : [sampleOf(shape), sampleOf(shape, read)];
      case 'any':
        return gentle ? constants : [null, true, false, 0, 1.5, '', 'x', [], [null], ['x'], {}, { x: 1 }, ...constants];
    }
  }

  const values = [...(required ? [] : [undefined]), ...(nullable ? [null] : []), ...new Set(fixedValues())];
  const variants = values.map(
    (value): ValueVariant =>
      () =>
        value,
  );
  if (shape.kind !== 'list' || gentle) return variants;
  const item = sampleOf(shape.items, read.children.get(EACH));
  const itemsOf = (current: Json | undefined): Json[] =>
    Array.isArray(current) && current.length > 0 ? current : [item];
  const length = Math.min(shape.maxItems ?? LONG_LIST, LONG_LIST);
  return [
    ...variants,
    (current) => [...itemsOf(current), item],
    (current) => [item, ...itemsOf(current)],
    (current) => [...itemsOf(current), ...itemsOf(current)],
    (current) => Array.from({ length }, (_, index) => itemsOf(current)[index] ?? renamed(item, index)),
  ];
}

/**
 * Text on which CEL and JavaScript part most easily: letters with another case (the Kelvin sign's is `k`), spaces and
 * line ends that only one of them may know, and a character beyond U+FFFF.
 */
export function nonAsciiVariantsOf({ shape }: Field, read: Read, gentle: boolean): ValueVariant[] {
  const isFreeText = (choice: Shape): boolean =>
    choice.kind === 'any' ? (choice.among?.some(isFreeText) ?? true) : choice.kind === 'string' && !closedTexts(choice);
  if (gentle || !isFreeText(shape)) return [];
  const [constant = ''] = [...read.constants].filter((each) => typeof each === 'string');
  const textOf = (current: Json | undefined): string => (typeof current === 'string' ? current : constant);
  return [
    () => '😀',
    () => 'Éß\u212a',
    (current) => `${textOf(current)}😀`,
    (current) => `é${textOf(current)}`,
    (current) => `\u00a0${textOf(current)}\u2028`,
  ];
}

/** The texts to choose from, where not every text will do. */
function closedTexts({ enum: allowed, format = '' }: StringShape): readonly string[] | undefined {
  return allowed ?? (Object.hasOwn(FORMATS, format) ? FORMATS[format] : undefined);
}

/** Many lists are keyed by `name`, and the server refuses two items that share one. */
function renamed(item: Json, index: number): Json {
  const isNamed = typeof item === 'object' && item !== null && 'name' in item && item['name'] === 'x';
  return isNamed ? { ...item, name: `x${index}` } : item;
}
