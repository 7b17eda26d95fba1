import { InputError } from '../diagnostics/diagnostic.js';
import type { Json } from '../json.js';
import type { Document } from './document.js';
import { JsonReader } from './json-reader.js';
import { parsePlainJson } from './json.js';
import { SourceDocument, type Source } from './source.js';

/** What may stand between JSON documents: white space, a comment line, YAML's separator. */
const FILLER = /\s+|\uFEFF|(?:#|\/\/)[^\n]*|---(?=\s|$)/y;

/** The offset of the first character from `offset` on that is not filler. */
export function skipFiller(text: string, offset: number): number {
  let end = offset;
  for (FILLER.lastIndex = end; FILLER.test(text);) end = FILLER.lastIndex;
  return end;
}

/** The values of a text of JSON, JSON Lines, or several indented values in a row as jq prints them. */
export function parseJsonDocuments(source: Source): Document[] {
  const { text } = source;
  const whole = parsePlainJson(text);
  if (whole !== undefined) return [jsonDocument(whole, source, 0)];

  const documents: Document[] = [];
  let lineEnd = -1;
  for (let start = skipFiller(text, 0); start < text.length;) {
    let value: Json | undefined;
    if (start > lineEnd) {
      lineEnd = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
      if (text[lineEnd - 1] === '}') value = parsePlainJson(text.slice(start, lineEnd));
    }
    const reader = new JsonReader(source, value === undefined ? start : lineEnd);
    try {
      documents.push(jsonDocument(value ?? reader.read(), source, start));
    } catch (error) {
      // A line of JSON Lines that is cut short runs on into the next, so it is read again alone for its own error.
      const isOneLine = /^[^[]\n\{.*\}(?:\n|$)/.test(text.slice(lineEnd - 1));
      if (isOneLine) new JsonReader(source.upTo(lineEnd), start).read();
      throw error;
    }
    start = skipFiller(text, reader.offset);
  }
  return documents;
}

/** The document between two offsets of a YAML stream, if it is one JSON value. */
export function jsonDocumentIn(source: Source, from: number, to: number): Document | undefined {
  const text = source.text.slice(from, to);
  const start = skipFiller(text, 0);
  if (text[start] !== '{' && text[start] !== '[') return undefined;
  const plain = parsePlainJson(text.slice(start));
  if (plain !== undefined) return jsonDocument(plain, source, from + start);
  try {
    const reader = new JsonReader(source, from + start);
    const value = reader.read();
    return skipFiller(text, reader.offset - from) === text.length
      ? jsonDocument(value, source, from + start)
      : undefined;
  } catch (error) {
    if (isJsonSyntaxError(error)) return undefined;
    throw error;
  }
}

export function isJsonSyntaxError(error: unknown): boolean {
  return error instanceof InputError && error.diagnostics[0]?.id === 'bad-json';
}

function jsonDocument(value: Json, source: Source, start: number): Document {
  return new SourceDocument(value, source, (depth) => {
    const reader = new JsonReader(source, start, depth);
    reader.read();
    return reader.outline!;
  });
}
