/**
 * URLs as Go's `net/url` reads them, which differs widely from JavaScript's `URL`: nothing is normalised but the scheme.
 * An escape stands for a byte, so the work is done on strings that hold one UTF-8 byte a character.
 */
import { setOwn } from '#base';
import { cut, goQuote, goQuoteBytes } from './go-text.js';
import { parseAddress } from './ip.js';
import { ValueError, withContext } from './value-error.js';

interface Parts {
  readonly scheme: string;
  /** What follows the scheme where no slash does, as in `mailto:a@example.com`. */
  readonly opaque?: string;
  /** The name, and the password if there is one. */
  readonly user?: readonly string[];
  /** Absent where the text has no `//`. */
  readonly host?: string;
  readonly escapedPath: string;
  readonly query?: string;
}

const NOT_IN_HOST = /[^\w\-.~!$&'()*+,;=:[\]<>"]/;
const NOT_IN_WRITTEN_PATH = /[^\w\-.~!$&'()*+,;=:@[\]%/]/;
const NOT_IN_WRITTEN_FRAGMENT = /[^\w\-.~!$&'()*+,;=:@[\]%/?]/;
const ESCAPED_IN_PATH = /[^\w\-.~$&+,/:;=@]/g;
const ESCAPED_IN_FRAGMENT = /[^\w\-.~$&+,/:;=@?!()*]/g;

/** An absolute URL, or an absolute path. */
export class Url {
  private constructor(
    readonly text: string,
    private readonly parts: Parts,
    private readonly escapedFragment: string,
  ) {}

  static parse(text: string): Url {
    return withContext(
      () => 'URL parse error during conversion from string',
      () => {
        // The check knows no fragments, so the server reads the text a second time.
        checkRequestUri(text);
        const [main, fragment = ''] = cut(text, '#');
        const parts = parsing(main, () => parseParts(toBytes(main), false));
        const escaped = parsing(text, () => reescape(toBytes(fragment), NOT_IN_WRITTEN_FRAGMENT, ESCAPED_IN_FRAGMENT));
        return new Url(text, parts, escaped);
      },
    );
  }

  getScheme(): string {
    return this.parts.scheme;
  }

  getHost(): string {
    return fromBytes(this.parts.host ?? '');
  }

  getHostname(): string {
    const name = this.getHost().replace(/:\d*$/, '');
    return name.startsWith('[') && name.endsWith(']') ? name.slice(1, -1) : name;
  }

  getPort(): string {
    return /:(\d*)$/.exec(this.getHost())?.[1] ?? '';
  }

  getEscapedPath(): string {
    return this.parts.escapedPath;
  }

  /** A pair with a semicolon or a broken escape is left out. */
  getQuery(): Record<string, string[]> {
    const query: Record<string, string[]> = {};
    const decode = (part: string): string => fromBytes(unescape(part.replaceAll('+', ' ')));
    for (const pair of this.parts.query?.split('&') ?? []) {
      if (pair === '' || /;|%(?![0-9a-f]{2})/i.test(pair)) continue;
      const [written, value = ''] = cut(pair, '=');
      const key = decode(written);
      if (!Object.hasOwn(query, key)) setOwn(query, key, []);
      query[key]?.push(decode(value));
    }
    return query;
  }

  equals(other: Url): boolean {
    return this.identity() === other.identity();
  }

  private identity(): string {
    const { scheme, opaque, user, host, escapedPath, query } = this.parts;
    const authority = host === '' && user === undefined && escapedPath === '' ? undefined : host;
    return JSON.stringify([scheme, opaque, user, authority, escapedPath, query, this.escapedFragment]);
  }
}

/** Fails unless `text` could be the target of an HTTP request. This is all that CEL's `isURL` asks. */
export function checkRequestUri(text: string): void {
  parsing(text, () => parseParts(toBytes(text), true));
}

function parsing<T>(text: string, run: () => T): T {
  return withContext(() => `parse ${goQuote(text)}`, run);
}

function parseParts(text: string, isRequest: boolean): Parts {
  if (/[^ -~\x80-\xff]/.test(text)) throw new ValueError('net/url: invalid control character in URL');
  if (text === '') throw new ValueError('empty url');
  if (text === '*') return { scheme: '', escapedPath: '*' };
  if (text.startsWith(':')) throw new ValueError('missing protocol scheme');

  const scheme = /^[a-z][a-z0-9+.-]*(?=:)/i.exec(text)?.[0].toLowerCase() ?? '';
  const [rest, query] = cut(scheme === '' ? text : text.slice(scheme.length + 1), '?');
  if (!rest.startsWith('/')) {
    if (scheme === '') throw new ValueError('invalid URI for request');
    return { scheme, opaque: rest || undefined, escapedPath: '', query };
  }
  const hasAuthority = rest.startsWith('//') && (scheme !== '' || (!isRequest && !rest.startsWith('///')));
  const [authority] = cut(rest.slice(2), '/');
  const server = hasAuthority ? parseAuthority(authority) : {};
  const path = hasAuthority ? rest.slice(2 + authority.length) : rest;
  return { scheme, ...server, escapedPath: reescape(path, NOT_IN_WRITTEN_PATH, ESCAPED_IN_PATH), query };
}

function parseAuthority(text: string): Pick<Parts, 'user' | 'host'> {
  const at = text.lastIndexOf('@');
  const host = parseHost(text.slice(at + 1));
  if (at < 0) return { host };
  const user = text.slice(0, at);
  if (/[^\w\-.:~!$&'()*+,;=%@]/.test(user)) throw new ValueError('net/url: invalid userinfo');
  return { host, user: cut(user, ':').flatMap((part) => (part === undefined ? [] : unescape(part))) };
}

function parseHost(text: string): string {
  const [open, close] = [text.lastIndexOf('['), text.lastIndexOf(']')];
  if (open >= 0 && close < 0) throw new ValueError("missing ']' in host");
  const portAt = open >= 0 ? close + 1 : text.lastIndexOf(':');
  const port = portAt < 0 ? '' : text.slice(portAt);
  if (!/^(:\d*)?$/.test(port)) throw new ValueError(`invalid port ${quote(port)} after host`);
  if (open < 0) return unescapeHost(text, false);

  const [written, zone] = cut(text.slice(open + 1, close), '%25');
  const name = unescapeHost(written, false) + (zone === undefined ? '' : `%${unescapeHost(zone, true)}`);
  const { address } = withContext(
    () => 'invalid host',
    () => parseAddress(fromBytes(name)),
  );
  if (address.family() === 4) throw new ValueError('invalid IP-literal');
  return `[${name}]${port}`;
}

/** A host may escape only what is not ASCII; a zone only what needs no escape, or a space. */
function unescapeHost(text: string, isZone: boolean): string {
  return text.replace(/%[^]{0,2}|[ -~]/g, (piece) => {
    if (!piece.startsWith('%')) {
      if (NOT_IN_HOST.test(piece)) throw new ValueError(`invalid character ${quote(piece)} in host name`);
      return piece;
    }
    const byte = unescape(piece);
    const isAllowed = byte === '%' || (isZone ? byte === ' ' || !NOT_IN_HOST.test(byte) : byte >= '\x80');
    if (!isAllowed) throw new ValueError(`invalid URL escape ${quote(piece)}`);
    return byte;
  });
}

function unescape(text: string): string {
  return text.replace(/%[^]{0,2}/g, (escape) => {
    if (!/%[0-9a-f]{2}/i.test(escape)) throw new ValueError(`invalid URL escape ${quote(escape)}`);
    return String.fromCharCode(parseInt(escape.slice(1), 16));
  });
}

/** The text as written if that is a valid spelling, and otherwise Go's own spelling of it. */
function reescape(text: string, invalid: RegExp, escaped: RegExp): string {
  const plain = unescape(text);
  if (!invalid.test(text)) return text;
  return plain.replace(escaped, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`);
}

const toBytes = (text: string): string => Buffer.from(text).toString('latin1');
const fromBytes = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
const quote = (bytes: string): string => goQuoteBytes(Buffer.from(bytes, 'latin1'));
