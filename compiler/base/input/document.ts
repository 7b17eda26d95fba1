import { InputError, type Span } from '../diagnostics/diagnostic.js';
import { isJsonObject, ownValue, setOwn, WholeDouble, type Json, type JsonObject } from '../json.js';
import { MAX_JSON_DEPTH } from './limits.js';

/** The keys and indexes that lead from a document's root to a value. */
export type Path = readonly (string | number)[];

/** A value, its key, or some characters of a string value, such as a part of a CEL expression. */
export type Part = 'key' | 'value' | { readonly start: number; readonly end?: number };

/** A value that was read from a file, and that can say where each of its parts stands. */
export interface Document {
  readonly value: Json;
  readonly file: string;
  /** The place of what `path` leads to, or else of its nearest ancestor. This reads the text again. */
  span(path?: Path, part?: Part): Span;
  /** The YAML comment on the line above what `path` leads to, without its `#`. */
  commentAbove?(path: Path): string | undefined;
}

/** A document of a value that a program made. All its parts stand at `span`, and undefined members are dropped. */
export function documentOf(value: unknown, span: Span): Document {
  const convert = (member: unknown, depth: number): Json => {
    if (depth > MAX_JSON_DEPTH / 10) {
      throw new InputError({ id: 'too-deep', message: 'this value contains itself, or is nested too deeply', span });
    }
    if (typeof member === 'number') return doubleIfUnsafe(member);
    if (typeof member === 'bigint') return Number.isSafeInteger(Number(member)) ? Number(member) : member;
    if (member instanceof Date) return member.toISOString().replace('.000Z', 'Z');
    if (Array.isArray(member)) return member.map((item) => convert(item, depth + 1));
    if (!isJsonObject(member)) return (member ?? null) as Json;
    const object: JsonObject = {};
    for (const [key, item] of Object.entries(member)) {
      if (item !== undefined) setOwn(object, key, convert(item, depth + 1));
    }
    return object;
  };
  return { value: convert(value, 0), file: span.file, span: () => span };
}

function doubleIfUnsafe(value: number): Json {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  return Math.abs(value) < 2 ** 63 ? BigInt(value) : new WholeDouble(value);
}

/** The part of a document that `path` leads to. Its value is null where there is none. */
export function subdocument(document: Document, path: Path): Document {
  return {
    value: valueAt(document.value, path) ?? null,
    file: document.file,
    span: (inner = [], part) => document.span([...path, ...inner], part),
    commentAbove: (inner) => document.commentAbove?.([...path, ...inner]),
  };
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const step of path) {
    value = Array.isArray(value) && typeof step === 'number' ? value[step] : ownValue(value, String(step));
  }
  return value;
}

/** A path as Kubernetes writes it: `spec.validations[0].expression`. */
export function describePath(path: Path): string {
  const steps = path.map((step) => (typeof step === 'string' && /^[\w$-]+$/.test(step) ? `.${step}` : `[${step}]`));
  return steps.join('').replace(/^\./, '');
}

/** What kind of value this is, for a message: `a string`, `a list`… */
export function describeType(value: Json | undefined): string {
  if (value === undefined || value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (isJsonObject(value)) return 'an object';
  return typeof value === 'string' || typeof value === 'boolean' ? `a ${typeof value}` : 'a number';
}

/** As an index in `withValueAt`'s path: after the last item. */
export const APPEND = -1;

/** A copy of `root` with `value` at `path`, or with nothing there if it is undefined. */
export function withValueAt(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (typeof step === 'number') {
    const list = Array.isArray(root) ? root : [];
    const index = step === APPEND ? list.length : step;
    const item = withValueAt(list[index], rest, value);
    return item === undefined ? list.toSpliced(index, 1) : list.toSpliced(index, 1, item);
  }
  const copy = isJsonObject(root) ? { ...root } : {};
  const member = withValueAt(ownValue(root, step), rest, value);
  if (member === undefined) delete copy[step];
  else setOwn(copy, step, member);
  return copy;
}
