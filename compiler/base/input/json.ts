import type { Span } from '../diagnostics/diagnostic.js';
import { isJsonObject, WholeDouble, type Json } from '../json.js';
import { JsonReader } from './json-reader.js';
import { MAX_JSON_DEPTH } from './limits.js';
import { Source } from './source.js';

/**
 * The end of a number that has a fraction, an exponent or 16 digits. A match inside a string only costs time,
 * but a version must not match: most audit events have a user agent such as `kubectl/v1.34.3 (linux/amd64)`.
 * Looking back from the end takes half as long as looking ahead from every digit.
 */
const DELICATE_NUMBER =
  /[-+.eE\d][-+.eE\d]\d[ \t\r\n,\]}](?<=(?:[:,[\s]-?\d+\.\d+|[:,[\s]-?[\d.]+[eE][-+]?\d+|\d{16})[^])/;

/** Reads one JSON value, keeping `1.0` and 64-bit integers. `at` is the line on which the text begins. */
export function parseJson(text: string, at: Span = { file: '<json>' }): Json {
  const quick = parsePlainJson(text);
  if (quick !== undefined) return quick;
  const reader = new JsonReader(new Source(text, at.file, at.line));
  const value = reader.read();
  reader.finish();
  return value;
}

/** Reads an object or a list with `JSON.parse`, unless that fails, would lose something, or might pass the limit. */
export function parsePlainJson(text: string): Json | undefined {
  if (DELICATE_NUMBER.test(text) || (text.length > MAX_JSON_DEPTH && isTooDeep(text))) return undefined;
  try {
    const value = JSON.parse(text) as Json;
    return typeof value === 'object' ? value : undefined;
  } catch {
    return undefined;
  }
}

function isTooDeep(text: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let i = 0; i < text.length && depth <= MAX_JSON_DEPTH; i++) {
    const code = text.charCodeAt(i);
    if (code === 0x22) isInString = !isInString;
    else if (isInString) i += code === 0x5c ? 1 : 0;
    else if (code === 0x5b || code === 0x7b) depth++;
    else if (code === 0x5d || code === 0x7d) depth--;
  }
  return depth > MAX_JSON_DEPTH;
}

/** Like `JSON.stringify`, but `parseJson` gets every number back as it was. */
export function stringifyJson(value: unknown, indent = 0): string {
  if (isOrdinary(value)) return JSON.stringify(value, null, indent);
  const step = ' '.repeat(indent);
  const write = (member: unknown, margin: string): string => {
    if (typeof member === 'bigint') return String(member);
    if (member instanceof WholeDouble) return spellDouble(member.value);
    const inner = margin + step;
    const wrap = (open: string, parts: string[], close: string): string =>
      parts.length === 0 ? open + close : `${open}${inner}${parts.join(`,${inner}`)}${margin}${close}`;
    if (Array.isArray(member)) {
      const items = member.map((item) => write(item, inner));
      return wrap('[', items, ']');
    }
    if (!isJsonObject(member)) return JSON.stringify(member) ?? 'null';
    const entries = Object.entries(member)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => `${JSON.stringify(key)}:${indent > 0 ? ' ' : ''}${write(item, inner)}`);
    return wrap('{', entries, '}');
  };
  return write(value, indent > 0 ? '\n' : '');
}

/** Whether `JSON.stringify`, which is much faster, writes the value in the same way. */
function isOrdinary(value: unknown): boolean {
  if (typeof value !== 'object') return ['string', 'number', 'boolean'].includes(typeof value);
  if (value === null) return true;
  if (Array.isArray(value)) return value.every(isOrdinary);
  return value.constructor === Object && Object.values(value).every(isOrdinary);
}

/** Always with a point, which YAML 1.1 needs even before an exponent. */
export function spellDouble(value: number): string {
  return Object.is(value, -0) ? '-0.0' : String(value).replace(/^-?\d+(?=e|$)/, '$&.0');
}
