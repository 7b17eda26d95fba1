/** One HTTP exchange. client-node's typed calls cannot send several `Impersonate-Group` headers, nor keep `1.0`. */
import http, { type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';

export interface Answer {
  readonly status: number;
  readonly headers: NodeJS.Dict<string[]>;
  readonly text: string;
}

export interface Impersonation {
  readonly username?: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

const LARGEST_ANSWER = 256 * 2 ** 20;
const LARGEST_HEADERS = 2 ** 20;

export function exchange(url: URL, options: RequestOptions, body: string | undefined): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const client = url.protocol === 'https:' ? https : http;
    let isAnswering = false;
    const request = client.request(url, { ...options, maxHeaderSize: LARGEST_HEADERS }, (response) => {
      isAnswering = true;
      readAnswer(response).then(resolve, reject);
    });
    request.on('timeout', () => {
      request.destroy(new Error(`no answer for ${(options.timeout ?? 0) / 1000} s`));
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is used again.
      const isStale = request.reusedSocket && !isAnswering && error.code === 'ECONNRESET';
      if (isStale) resolve(exchange(url, options, body));
      else reject(error);
    });
    // With a string, Node would write the headers in the body's encoding.
    request.end(body === undefined ? undefined : Buffer.from(body));
  });
}

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LARGEST_ANSWER) throw new Error(`its answer is larger than ${LARGEST_ANSWER / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    headers: response.headersDistinct,
    text: Buffer.concat(chunks).toString(),
  };
}

export function impersonationHeaders({
  username,
  uid,
  groups = [],
  extra = {},
}: Impersonation): Record<string, string[]> {
  const headers: [string, readonly string[]][] = [
    ['Impersonate-User', username ? [username] : []],
    ['Impersonate-Uid', uid ? [uid] : []],
    ['Impersonate-Group', groups],
    ...Object.entries(extra).map(([key, values]): [string, readonly string[]] => [extraHeader(key), values]),
  ];
  // Node sends a header's characters as Latin-1, and the server reads UTF-8.
  const onTheWire = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(
    headers.flatMap(([name, values]) => (values.length ? [[name, values.map(onTheWire)]] : [])),
  );
}

/** The server lowers the header's case and then decodes it, so capitals are encoded too. */
function extraHeader(key: string): string {
  const encode = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '%$&');
  return `Impersonate-Extra-${key.replace(/[^a-z0-9._-]/gu, encode)}`;
}

/** The texts of `Warning: 299 - "text"` headers, of which a proxy may have joined several with commas. */
export function warningsOf({ headers }: Answer): string[] {
  const quoted = (headers['warning'] ?? []).flatMap((header) => [...header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)]);
  return quoted.map(([, text = '']) => Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString());
}

/** `Retry-After` is a number of seconds, or a date. */
export function retryAfterMs({ headers }: Answer): number | undefined {
  const [text = ''] = headers['retry-after'] ?? [];
  const delay = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}
