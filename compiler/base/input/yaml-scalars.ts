import type { Json } from '../json.js';
import { integerValue } from './json-reader.js';

const spellings = (value: Json, words: string): [string, Json][] => words.split(' ').map((word) => [word, value]);

const WORDS = new Map([
  ...spellings(true, 'y Y yes Yes YES on On ON true True TRUE'),
  ...spellings(false, 'n N no No NO off Off OFF false False FALSE'),
  ...spellings(null, '~ null Null NULL'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
  ...spellings(NaN, '.nan .NaN .NAN'),
]);

const INTEGER = /^([-+]?)(?:(0x[\da-f]{1,64}|0o[0-7]{1,64}|0b[01]{1,128}|[1-9]\d{0,19})|0([0-7]{0,64}))$/i;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;

/**
 * What kubectl makes of an unquoted scalar, or undefined if that is the text itself. It follows YAML 1.1, but leaves
 * dates and `1:30` as text, and takes `0o17` and `1e3` too.
 */
export function resolvePlainScalar(text: string): Json | undefined {
  if (text.length <= 5 && WORDS.has(text)) return WORDS.get(text);
  if (!/^[-+.\d]/.test(text) || text.startsWith('._')) return undefined;
  const digits = text.replaceAll('_', '');
  const [, sign, spelled, octal] = INTEGER.exec(digits) ?? [];
  if (sign !== undefined) {
    const integer = BigInt(spelled ?? `0o0${octal}`) * (sign === '-' ? -1n : 1n);
    if (integer >= -(2n ** 63n) && integer < 2n ** 64n) return integerValue(integer);
  }
  const value = DECIMAL.test(digits) ? Number(digits) : NaN;
  if (!Number.isFinite(value)) return undefined;
  if (!Number.isInteger(value)) return value;
  // kubectl sends JSON, in which it writes `1.0` as `1`.
  return integerValue(BigInt(Math.abs(value) < 1e21 ? String(value) : value));
}
