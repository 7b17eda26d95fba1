import { isJsonObject, WholeDouble } from '../values/json.js';
import { spellDouble } from './json.js';
import { resolvePlainScalar } from './yaml-scalars.js';

/** What only an escape can spell: controls, lone surrogates, and what YAML 1.1 takes for a line break or a mark. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/u;

/** Syntax: an indicator at the start, a key's colon, a comment, white space that would be trimmed. */
const SYNTAX = /^$|^[\s?:,[\]{}#&*!|>'"%@`]|^-(?:\s|$)|^(?:---|\.\.\.)|:(?:\s|$)|\s#|\s$|[\n\t]/;

/** What some reader of YAML 1.1 or 1.2 takes for a number, a date, a sexagesimal or a special key. */
const TYPED =
  /^(?:[-+]?(?:[\d._][\d._:]*(?:e[-+]?\d+)?|e[-+]?\d+|0[xob][\da-f_]+|\.nan)|\d{4}-\d\d?-\d\d?(?:[t ].*)?|<<|=)$/i;

/** A longer key needs the explicit `? key` form. */
const MAX_KEY_LENGTH = 1000;

/** One document in block style, which readers of YAML 1.1 and 1.2 read alike. Undefined members are left out. */
export function stringifyYaml(value: unknown): string {
  return `${typeof value === 'string' ? inlineString(value) : write(value, '')}\n`;
}

export function stringifyYamlDocuments(values: readonly unknown[]): string {
  return values.map(stringifyYaml).join('---\n');
}

/** The first line comes without its margin, so that it can follow a dash. */
function write(value: unknown, margin: string): string {
  const inner = `${margin}  `;
  if (Array.isArray(value)) {
    const items = value.map((item) => `- ${write(item, isCollection(item) ? inner : margin)}`);
    return items.join(`\n${margin}`) || '[]';
  }
  if (isJsonObject(value)) {
    const entries = entriesOf(value).map(([key, member]) => {
      const name = inlineString(key);
      const head = name.length > MAX_KEY_LENGTH ? `? ${name}\n${margin}:` : `${name}:`;
      return isCollection(member) ? `${head}\n${inner}${write(member, inner)}` : `${head} ${write(member, margin)}`;
    });
    return entries.join(`\n${margin}`) || '{}';
  }
  if (typeof value === 'string') return suitsBlock(value) ? block(value, inner) : inlineString(value);
  if (value instanceof WholeDouble) return `!!float ${spellDouble(value.value)}`;
  if (typeof value === 'number') return Number.isSafeInteger(value) ? String(value) : spellDouble(value);
  return typeof value === 'boolean' || typeof value === 'bigint' ? String(value) : 'null';
}

function entriesOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, member]) => member !== undefined);
}

function isCollection(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : isJsonObject(value) && entriesOf(value).length > 0;
}

function isPlain(text: string): boolean {
  const isTyped = resolvePlainScalar(text) !== undefined || TYPED.test(text);
  return !isTyped && !SYNTAX.test(text) && !UNPRINTABLE.test(text);
}

/** Text of several lines, and text such as CEL that either kind of quotes would have to escape. */
function suitsBlock(text: string): boolean {
  const isAwkward = text.includes('\n') || (text.includes("'") && /["\\]/.test(text) && !isPlain(text));
  return isAwkward && !UNPRINTABLE.test(text) && !/^\s|[ \t](?:\n|$)|\n\n$/.test(text);
}

function block(text: string, margin: string): string {
  const lines = text.replace(/\n$/, '').split('\n');
  return [text.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && margin + line)].join('\n');
}

function inlineString(text: string): string {
  if (isPlain(text)) return text;
  if (!/['\n\t]/.test(text) && !UNPRINTABLE.test(text)) return `'${text}'`;
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(new RegExp(UNPRINTABLE, 'gu'), escape);
}
