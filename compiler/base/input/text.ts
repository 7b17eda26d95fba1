import { isAscii, isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { causeOf, InputError } from '../diagnostics/diagnostic.js';
import { MAX_TEXT_BYTES } from './limits.js';

/** The path that stands for standard input. */
export const STDIN = '-';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or directory',
  ENOTDIR: 'there is no such file or directory',
  EACCES: 'there is no permission to read it',
  EISDIR: 'this is a directory, and a file is needed',
  ELOOP: 'its symbolic links form a loop',
};

/** How messages name a path. */
export function nameOf(path: string): string {
  return path === STDIN ? '<stdin>' : path;
}

export function unreadable(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const message = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? causeOf(error);
  return new InputError({ id: 'unreadable', message, span: { file: nameOf(path) } });
}

export function tooLarge(file: string, line?: number): InputError {
  return new InputError({
    id: 'too-large',
    message: `this ${line === undefined ? 'file' : 'line'} is over the limit of ${MAX_TEXT_BYTES / 2 ** 20} MiB`,
    span: { file, line },
    help: 'split it, or write it as JSON Lines with one document a line',
  });
}

/** The text of a file or of standard input, as `decodeText` gives it. */
export function readText(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = path === STDIN ? 0 : openSync(path, 'r');
    return decodeText(readAll(descriptor, nameOf(path)), nameOf(path));
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (descriptor) closeSync(descriptor);
  }
}

function readAll(descriptor: number, file: string): Buffer {
  const { size } = fstatSync(descriptor);
  if (size > MAX_TEXT_BYTES) throw tooLarge(file);
  // A pipe or a device has no size, and may have no end.
  let buffer = Buffer.allocUnsafe(size + 1 + (size === 0 ? 2 ** 16 : 0));
  for (let length = 0; ;) {
    const read = readWaiting(descriptor, buffer.subarray(length));
    if (read === 0) return buffer.subarray(0, length);
    length += read;
    if (length > MAX_TEXT_BYTES) throw tooLarge(file);
    if (length === buffer.length) buffer = Buffer.concat([buffer], Math.min(2 * length, MAX_TEXT_BYTES + 1));
  }
}

/** A parent process can leave standard input non-blocking, and Windows reports the end of a pipe as an error. */
function readWaiting(descriptor: number, into: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, into);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EOF') return 0;
      if (code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** Decodes UTF-8 or UTF-16. The result has no byte order mark, and its lines end in `\n`. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = utf16EncodingOf(bytes);
  const text = encoding === undefined ? decodeUtf8(bytes, file) : decodeUtf16(bytes, encoding, file);
  // Files that were joined with `cat` have a mark at the start of each.
  return text.replace(/\r\n?/g, '\n').replace(/(?<![^\n])\uFEFF+/g, '');
}

/** Without a byte order mark, the zero half of the first character tells. */
export function utf16EncodingOf([first, second]: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return undefined;
}

export function decodeUtf8(bytes: Uint8Array, file: string, firstLine = 1): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isAscii(buffer)) return buffer.toString('latin1');
  if (isUtf8(buffer)) return buffer.toString('utf8');
  const lines = buffer.toString('latin1').split('\n');
  throw badEncoding(file, firstLine + lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1'))));
}

function decodeUtf16(bytes: Uint8Array, encoding: string, file: string): string {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // Reported below, like UTF-32.
  }
  throw badEncoding(file, 1);
}

function badEncoding(file: string, line: number): InputError {
  const message = 'this is not text in UTF-8 or UTF-16';
  return new InputError({ id: 'bad-encoding', message, span: { file, line }, help: 'save the file as UTF-8' });
}
