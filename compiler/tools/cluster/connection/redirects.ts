/** Which redirects are followed, and which of them get the credentials. */
import type { Answer } from './http.js';

/** As many as Go's HTTP client follows. */
export const MOST_REDIRECTS = 10;

/**
 * Where an answer sends the request on to. Only 307 and 308 repeat a write. After the others Go sends a GET in its
 * place, whose answer would pass for the write's, so vapc leaves those as errors.
 */
export function redirectOf({ status, headers }: Answer, method: string, from: URL): URL | undefined {
  const [location] = headers['location'] ?? [];
  const isFollowed = [307, 308, ...(method === 'GET' ? [301, 302, 303] : [])].includes(status);
  const to = isFollowed && location ? URL.parse(location, from.href) : null;
  return to?.protocol === 'https:' || to?.protocol === 'http:' ? to : undefined;
}

/** Another port of the server's host counts as the server, as it does for Go. */
export function getsCredentials(url: URL, server: URL): boolean {
  return url.hostname === server.hostname && url.protocol === server.protocol;
}
