/** cel-go's string extensions, at the version that Kubernetes loads. Positions count code points. */
import { namedEscape, splitAtMost, trimSpace } from '#k8s/values';
import { celOnly, jsMethod, type Declared } from '../declare.js';
import type { Implementation, CelLibrary, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { goText } from '../runtime/describe.js';
import { codePointCount } from '../runtime/text.js';
import { CelError, type Int, type CelList, type CelResult } from '../runtime/value.js';
import { INT, listOf, STRING } from '../types.js';
import { call, method, overloadId, scanCost, scanning } from './shared.js';

const STRINGS = listOf(STRING);

/** Far above what a policy can afford to use, and below what would exhaust memory here. */
const LONGEST_RESULT = 2 ** 28;
const TOO_LONG = new CelError(`the result would be longer than ${LONGEST_RESULT} characters`);

const outOfRange = (index: Int): CelError => new CelError(`index out of range: ${index}`);

/** Where the code point of that index starts, in UTF-16 units. */
function offsetOf(text: string, index: Int): number {
  let offset = 0;
  for (let count = 0; count < index; count++) offset += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  return offset;
}

const indexAt = (text: string, offset: number): number => (offset < 0 ? -1 : codePointCount(text.slice(0, offset)));

function charAt(text: string, index: Int): CelResult {
  if (index < 0 || index > codePointCount(text)) return outOfRange(index);
  const code = text.codePointAt(offsetOf(text, index));
  return code === undefined ? '' : String.fromCodePoint(code);
}

/** A search that starts outside the text finds nothing, or in earlier releases fails. */
function search(name: 'indexOf' | 'lastIndexOf', failsAt: (start: Int, isGiven: boolean) => boolean): Implementation {
  return (text: string, part: string, from?: Int) => {
    const length = codePointCount(text);
    if (part === '') return from ?? (name === 'indexOf' ? 0 : length);
    const start = from ?? (name === 'indexOf' ? 0 : length - 1);
    if (start >= 0 && start < length) return indexAt(text, text[name](part, offsetOf(text, start)));
    return failsAt(start, from !== undefined) ? outOfRange(start) : -1;
  };
}

/** A search for `''` gives its start. From 1.37 that start too must not be negative, and is cut to the text's length. */
function withCheckedStart(search: Implementation): Implementation {
  return (...args: never[]) => {
    const [text, part, from] = args as unknown as [string, string, Int?];
    if (part !== '' || from === undefined) return search(...args);
    return from < 0 ? outOfRange(from) : Math.min(Number(from), codePointCount(text));
  };
}

function searching(name: 'indexOf' | 'lastIndexOf'): Declared<typeof name> {
  const id = `${overloadId('string', name)}_string`;
  const lenient = search(name, (start, isGiven) => isGiven && start < 0);
  const overloads = (releases: Pick<Overload, 'since' | 'until'>, run: Implementation): Overload[] => [
    { ...method(id, [STRING, STRING], INT, run), ...releases },
    { ...method(`${id}_int`, [STRING, STRING, INT], INT, run), ...releases },
  ];
  return jsMethod(
    name,
    'sometimes',
    ...overloads(
      { until: '1.31' },
      search(name, () => true),
    ),
    ...overloads(
      { since: '1.32', until: '1.33' },
      search(name, (start) => start < 0),
    ),
    ...overloads({ since: '1.34', until: '1.36' }, lenient),
    ...overloads({ since: '1.37' }, withCheckedStart(lenient)),
  );
}

function substring(text: string, start: Int, end?: Int): CelResult {
  if (end !== undefined && start > end) return new CelError(`invalid substring range. start: ${start}, end: ${end}`);
  const length = codePointCount(text);
  if (start < 0 || start > length) return outOfRange(start);
  if (end !== undefined && end > length) return outOfRange(end);
  if (length === text.length) return text.slice(Number(start), Number(end ?? length));
  return text.slice(offsetOf(text, start), offsetOf(text, end ?? length));
}

const split = (text: string, separator: string, limit: Int = -1): CelResult =>
  splitAtMost(text, separator, Number(limit));

/** An empty text is found before each code point, and at the end. */
function replace(text: string, old: string, replacement: string, limit: Int = -1): CelResult {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  if (limit >= 0 && limit < parts.length) parts.push(parts.splice(Number(limit)).join(old));
  return join(parts, replacement);
}

function join(list: CelList, separator = ''): CelResult {
  let length = 0;
  for (const item of list) {
    if (typeof item !== 'string') return new CelError(`join: invalid input: ${goText(item)}`);
    length += item.length + separator.length;
  }
  return length > LONGEST_RESULT ? TOO_LONG : (list as readonly string[]).join(separator);
}

const lowerAscii = (text: string): string => text.replace(/[A-Z]+/g, (run) => run.toLowerCase());
const upperAscii = (text: string): string => text.replace(/[a-z]+/g, (run) => run.toUpperCase());
const quote = (text: string): string => `"${text.replace(/[\p{Cc}"\\]/gu, (each) => namedEscape(each) ?? each)}"`;

export const stringLibrary = {
  functions: [
    celOnly('charAt', 'sometimes', method('string_char_at_int', [STRING, INT], STRING, charAt)),
    searching('indexOf'),
    searching('lastIndexOf'),
    scanning(1, {
      ...jsMethod('lowerAscii', 'never', method('string_lower_ascii', [STRING], STRING, lowerAscii)),
      javascript: { method: 'toLowerCase' },
    }),
    scanning(1, {
      ...jsMethod('upperAscii', 'never', method('string_upper_ascii', [STRING], STRING, upperAscii)),
      javascript: { method: 'toUpperCase' },
    }),
    scanning(1, jsMethod('trim', 'never', method('string_trim', [STRING], STRING, trimSpace))),
    scanning(
      1,
      celOnly(
        'substring',
        'sometimes',
        method('string_substring_int', [STRING, INT], STRING, substring),
        method('string_substring_int_int', [STRING, INT, INT], STRING, substring),
      ),
    ),
    scanning(2, {
      ...jsMethod(
        'replace',
        'never',
        method('string_replace_string_string', [STRING, STRING, STRING], STRING, replace),
        method('string_replace_string_string_int', [STRING, STRING, STRING, INT], STRING, replace),
      ),
      javascript: { method: 'replaceAll' },
    }),
    scanning(
      2,
      jsMethod(
        'split',
        'never',
        method('string_split_string', [STRING, STRING], STRINGS, split),
        method('string_split_string_int', [STRING, STRING, INT], STRINGS, split),
      ),
    ),
    {
      ...jsMethod(
        'join',
        'sometimes',
        method('list_join', [STRINGS], STRING, join),
        method('list_join_string', [STRINGS, STRING], STRING, join),
      ),
      cost: (_, result) => traversalCost(sizeOf(result) * 2),
    },
    celOnly('strings.quote', 'never', { ...call('strings_quote', [STRING], STRING, quote), cost: scanCost(1) }),
  ],
} satisfies CelLibrary;
