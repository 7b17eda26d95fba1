/** A log's bytes as UTF-8, a chunk at a time, however it is packed. */
import { createReadStream } from 'node:fs';
import { createGunzip } from 'node:zlib';
import { InputError, nameOf, STDIN, utf16EncodingOf } from '#base';

const CHUNK_BYTES = 2 ** 18;

/** gzip can expand a thousand times, so it is fed in small bites. */
const PACKED_BYTES = 2 ** 14;

/** Firehose may pack what CloudWatch has packed already. */
const MOST_GZIP_LAYERS = 3;

/** Thrown after the last chunk that could be unpacked. */
export class GzipCutShort extends Error {}

export async function* chunksOfLog(path: string): AsyncGenerator<Buffer> {
  const raw = path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  let [head, chunks] = await withHead(raw, 2);
  for (let layer = 0; layer < MOST_GZIP_LAYERS && head[0] === 0x1f && head[1] === 0x8b; layer++)
    [head, chunks] = await withHead(gunzipped(chunks, nameOf(path)), 2);
  const encoding = head.length > 1 ? utf16EncodingOf(head) : undefined;
  const decoder = encoding && new TextDecoder(encoding);
  for await (const chunk of chunks) yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
}

/** The first `length` bytes or more, and all the chunks, those bytes included. */
export async function withHead(
  source: AsyncIterable<Buffer>,
  length: number,
): Promise<[head: Buffer, chunks: AsyncIterable<Buffer>]> {
  const rest = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: Error | undefined;
  try {
    for (let next; head.length < length && !(next = await rest.next()).done;) head = Buffer.concat([head, next.value]);
  } catch (error) {
    failure = error as Error;
  }
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield head;
      if (failure) throw failure;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return [head, all()];
}

/** A pipe would throw away what it has unpacked when it meets the end of a cut file, so this feeds zlib by hand. */
async function* gunzipped(chunks: AsyncIterable<Buffer>, file: string): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 2 ** 16 });
  const unpacked: Buffer[] = [];
  let failure: NodeJS.ErrnoException | undefined;
  let wake = (): void => undefined;
  gunzip.on('data', (chunk: Buffer) => unpacked.push(chunk));
  gunzip.on('error', (error) => (failure = error));
  gunzip.on('close', () => wake());

  async function* after(feed: () => void): AsyncGenerator<Buffer> {
    if (!gunzip.closed) await new Promise<void>((resolve) => ((wake = resolve), feed()));
    yield* unpacked.splice(0);
    if (failure?.code === 'Z_BUF_ERROR') throw new GzipCutShort();
    if (failure === undefined) return;
    const message = `the gzip data is damaged (${failure.message}), so the rest of this file is not judged`;
    throw new InputError({ id: 'unreadable', message, span: { file } });
  }

  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += PACKED_BYTES)
        yield* after(() => gunzip.write(chunk.subarray(at, at + PACKED_BYTES), () => wake()));
    }
    yield* after(() => gunzip.end());
  } finally {
    gunzip.destroy();
  }
}
