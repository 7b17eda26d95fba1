/** Kubernetes' validators of names, labels and OpenAPI formats. Each returns the server's complaints, or none. */
import { isCalendarDate } from './timestamp.js';
import { checkRequestUri } from './url.js';
import { failureOf } from './value-error.js';

type Validator = (text: string) => string[];

const LABEL_PATTERN = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME_PATTERN = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const ENDS = 'must start and end with an alphanumeric character';
const NAME_CHARACTERS = `consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`;

const NOT_A_LABEL = mismatch(
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ENDS}`,
  LABEL_PATTERN,
  ['my-name', '123-abc'],
);
const NOT_A_SUBDOMAIN = mismatch(
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ENDS}`,
  `${LABEL_PATTERN}(\\.${LABEL_PATTERN})*`,
  ['example.com'],
);
const NOT_A_1035_LABEL = mismatch(
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  ['my-name', 'abc-123'],
);
const NOT_A_NAME = mismatch(`must ${NAME_CHARACTERS}`, NAME_PATTERN, ['MyName', 'my.name', '123-abc']);
const NOT_A_LABEL_VALUE = mismatch(
  `a valid label must be an empty string or ${NAME_CHARACTERS}`,
  `(${NAME_PATTERN})?`,
  ['MyValue', 'my_value', '12345'],
);

function mismatch(rule: string, pattern: string, examples: readonly string[]): string {
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  return `${rule} (e.g. ${shown}regex used for validation is '${pattern}')`;
}

// These say what the patterns above say, in a form that cannot backtrack on a long text.
const isLabel = (text: string): boolean => text !== '' && !/[^-a-z0-9]|^-|-$/.test(text);
const isSubdomain = (text: string): boolean => text.split('.').every(isLabel);
const isName = (text: string): boolean => text !== '' && !/[^-\w.]|^[-_.]|[-_.]$/.test(text);

function unless(holds: boolean, complaint: string): string[] {
  return holds ? [] : [complaint];
}

function tooLong(text: string, limit: number): string[] {
  return unless(Buffer.byteLength(text) <= limit, `must be no more than ${limit} characters`);
}

function dns1123Label(text: string): string[] {
  if (isLabel(text)) return tooLong(text, 63);
  return [...tooLong(text, 63), isSubdomain(text) ? 'must not contain dots' : NOT_A_LABEL];
}

function dns1123Subdomain(text: string): string[] {
  return [...tooLong(text, 253), ...unless(isSubdomain(text), NOT_A_SUBDOMAIN)];
}

function dns1035Label(text: string): string[] {
  return [...tooLong(text, 63), ...unless(isLabel(text) && /^[a-z]/.test(text), NOT_A_1035_LABEL)];
}

function qualifiedName(text: string): string[] {
  const parts = text.split('/');
  if (parts.length > 2) {
    return [`a qualified name ${NOT_A_NAME} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`];
  }
  const [name = '', prefix] = parts.reverse();
  const ofPrefix = prefix === undefined ? [] : prefix === '' ? ['must be non-empty'] : dns1123Subdomain(prefix);
  const ofName = [
    ...unless(name !== '', 'must be non-empty'),
    ...tooLong(name, 63),
    ...unless(isName(name), NOT_A_NAME),
  ];
  return [...ofPrefix.map((fault) => `prefix part ${fault}`), ...ofName.map((fault) => `name part ${fault}`)];
}

function labelValue(text: string): string[] {
  return [...tooLong(text, 63), ...unless(text === '' || isName(text), NOT_A_LABEL_VALUE)];
}

/** A `generateName` may end in a dash. The server masks the byte before that dash too, so any byte passes there. */
function asPrefix(validate: Validator): Validator {
  return (text) => validate(text.length > 1 && text.endsWith('-') ? `${text.slice(0, -2)}${maskOf(text)}` : text);
}

/** What is left of a character of several bytes is as invalid as it was. */
function maskOf(text: string): string {
  return text.charCodeAt(text.length - 2) < 0x80 ? 'a' : '?a';
}

function isDate(text: string): boolean {
  const match = /^(\d{4})-(\d\d)-(\d\d)$/.exec(text);
  return match !== null && isCalendarDate(Number(match[1]), Number(match[2]), Number(match[3]));
}

/** Looser than RFC 3339, as the server is: any character may stand for the point, and a second `t` ends the text. */
function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

const UUID = /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i;

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text);
}

/** By their names in CEL. A label's or an annotation's key is a `qualifiedName`. */
export const formats = {
  dns1123Label,
  dns1123Subdomain,
  dns1035Label,
  qualifiedName,
  dns1123LabelPrefix: asPrefix(dns1123Label),
  dns1123SubdomainPrefix: asPrefix(dns1123Subdomain),
  dns1035LabelPrefix: asPrefix(dns1035Label),
  labelValue,
  uri: (text) => [failureOf(() => checkRequestUri(text)) ?? []].flat(),
  uuid: (text) => unless(UUID.test(text), 'does not match the UUID format'),
  byte: (text) => unless(isBase64(text), 'invalid base64'),
  date: (text) => unless(isDate(text), 'invalid date'),
  datetime: (text) => unless(isDateTime(text), 'invalid datetime'),
} as const satisfies Record<string, Validator>;

export type FormatName = keyof typeof formats;
