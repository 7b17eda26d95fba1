import { isAscii } from 'node:buffer';
import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import type { Document } from './document.js';
import { listFiles, type ReadOptions } from './files.js';
import { parseJsonDocuments, skipFiller } from './json-documents.js';
import { MAX_TEXT_BYTES } from './limits.js';
import { orSkipped } from './options.js';
import { parseDocuments, unwrapLists } from './parse.js';
import { Source } from './source.js';
import { decodeText, decodeUtf8, nameOf, STDIN, tooLarge, unreadable, utf16EncodingOf } from './text.js';

const CHUNK_BYTES = 2 ** 18;
const NEWLINE = 0x0a;

/** A piece of input that is not parsed yet, and so is cheap to hand to another thread. */
export interface Batch {
  readonly file: string;
  readonly bytes: Uint8Array;
  /** Set where the bytes are whole lines of JSON Lines. Otherwise they are the whole file. */
  readonly firstLine?: number;
}

/**
 * Like `readDocuments`, but JSON Lines of any length are read in flat memory, as they arrive.
 * With `onUnreadable`, a bad line costs only that line.
 */
export async function* streamDocuments(
  paths: string | readonly string[],
  options: ReadOptions = {},
): AsyncGenerator<Document> {
  for await (const batch of streamBatches(paths, options)) yield* documentsOf(batch, options);
}

export async function* streamBatches(
  paths: string | readonly string[],
  options: ReadOptions = {},
): AsyncGenerator<Batch> {
  for (const path of listFiles(paths, options)) {
    try {
      yield* batchesOf(chunksOf(path), nameOf(path), options);
    } catch (error) {
      if (!options.onUnreadable) throw unreadable(path, error);
      options.onUnreadable(unreadable(path, error));
    }
  }
}

/** Parses one line at a time, so that each document can be dropped before the next is made. */
export function* documentsOf({ file, bytes, firstLine }: Batch, options: ReadOptions = {}): Generator<Document> {
  if (firstLine === undefined) {
    for (const text of orSkipped(options, () => [decodeText(bytes, file)])) {
      if (options.onUnreadable && hasJsonLine(text, file))
        yield* documentsOf({ file, bytes: Buffer.from(text), firstLine: 1 }, options);
      else yield* orSkipped(options, () => parseDocuments(text, file, options));
    }
    return;
  }
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const isAllAscii = isAscii(buffer);
  const parseLine = (start: number, end: number, line: number): Document[] => {
    const text = isAllAscii
      ? buffer.toString('latin1', start, end)
      : decodeUtf8(buffer.subarray(start, end), file, line);
    return parseJsonDocuments(new Source(text, file, line));
  };
  for (let start = 0, line = firstLine; start < buffer.length; line++) {
    const end = buffer.indexOf(NEWLINE, start) + 1 || buffer.length;
    for (const document of orSkipped(options, () => parseLine(start, end, line))) {
      for (const item of unwrapLists(document)) yield item;
    }
    start = end;
  }
}

/** A regular file never keeps its reader waiting, and reading it without the thread pool is cheaper. */
function chunksOf(path: string): AsyncIterable<Buffer> | Iterable<Buffer> {
  if (path === STDIN) return process.stdin;
  return statSync(path).isFile() ? chunksOfFile(path) : createReadStream(path);
}

/** Each chunk ends with a line where it can, which spares joining it to the next. */
function* chunksOfFile(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    for (let position = 0; ;) {
      const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
      const read = buffer.subarray(0, readSync(descriptor, buffer, 0, CHUNK_BYTES, position));
      if (read.length === 0) return;
      const chunk = read.subarray(0, read.lastIndexOf(NEWLINE) + 1 || read.length);
      position += chunk.length;
      yield chunk;
    }
  } finally {
    closeSync(descriptor);
  }
}

async function* batchesOf(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  file: string,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let isLines: boolean | undefined;
  let firstLine = 1;
  for await (const chunk of chunks) {
    held.push(chunk);
    heldBytes += chunk.length;
    const lastNewline = chunk.lastIndexOf(NEWLINE);
    if (lastNewline >= 0 && (isLines ??= isJsonLines(Buffer.concat(held), file, options))) {
      const rest = chunk.subarray(lastNewline + 1);
      const bytes =
        heldBytes === chunk.length && rest.length === 0 ? chunk : Buffer.concat(held, heldBytes - rest.length);
      yield { file, bytes, firstLine };
      firstLine += countLines(bytes);
      [held, heldBytes] = [[rest], rest.length];
    }
    if (heldBytes > MAX_TEXT_BYTES) throw tooLarge(file, isLines ? firstLine : undefined);
  }
  if (heldBytes > 0) yield { file, bytes: Buffer.concat(held), ...(isLines && { firstLine }) };
}

/** Whether a file that begins so has a whole JSON document on its first line, and does not go on as YAML. */
function isJsonLines(head: Buffer, file: string, { onUnreadable }: ReadOptions): boolean {
  const lines = head.subarray(0, head.lastIndexOf(NEWLINE));
  if (/\.ya?ml$/i.test(file) || utf16EncodingOf(lines) !== undefined) return false;
  const text = lines.toString();
  if (onUnreadable && hasJsonLine(text, file)) return true;
  const start = skipFiller(text, 0);
  const firstLine = text.slice(start).split('\n', 1)[0]!.trimEnd();
  if (!/^\{\s*"/.test(firstLine) || text.startsWith('---') || text.includes('\n---')) return false;
  if (/\.(?:jsonl|ndjson)$/i.test(file)) return true;
  try {
    return parseJsonDocuments(new Source(firstLine, file)).length > 0;
  } catch {
    return false;
  }
}

/**
 * Whether a text is JSON Lines although its first line may be bad, as in a log that was cut with `tail -c`.
 * An indented object, an array and a list with one item a line are not.
 */
function hasJsonLine(text: string, file: string): boolean {
  if (/\.ya?ml$/i.test(file) || /^---/m.test(text)) return false;
  const opensValue = /^(?:\{\r?\n|\[\s*\{|\{.*\[\r?\n)/.test(text.slice(skipFiller(text, 0)));
  return !opensValue && /^\{\s*"[^\n]*\}\r?(?:\n|(?![^]))/m.test(text);
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
