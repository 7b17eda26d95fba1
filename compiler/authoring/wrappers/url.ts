import { checkRequestUri, succeeds, Url as Parsed } from '#k8s/values';
import { requireString } from './argument.js';

/** A URL as the server reads it. A part that is missing is `''`, and only the scheme is put in lower case. */
export interface Url {
  getScheme(): string;
  /** With the port, and with the brackets of an IPv6 address. */
  getHost(): string;
  /** With neither port nor brackets. */
  getHostname(): string;
  getPort(): string;
  getEscapedPath(): string;
  getQuery(): Readonly<Record<string, readonly string[]>>;
}

/** Reads an absolute URL or an absolute path. */
export function url(text: string): Url {
  return Parsed.parse(requireString(text));
}

export function isURL(text: string): boolean {
  requireString(text);
  return succeeds(() => checkRequestUri(text));
}
