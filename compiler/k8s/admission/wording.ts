/** Formats text as the server's Go code does, so that messages match byte for byte. */

/** One error as it is, and several as `[first, second]`, without repeats. */
export function describeErrors(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  return distinct.length === 1 ? distinct[0]! : `[${distinct.join(', ')}]`;
}

/** Go's JSON escapes what HTML or a script would misread. */
export function goJson(value: unknown): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escape);
}

/** The first so many bytes of UTF-8. Each byte of a character that is cut through reaches the log as U+FFFD. */
export function truncateBytes(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const { read, written } = new TextEncoder().encodeInto(text, new Uint8Array(limit));
  return text.slice(0, read) + '\uFFFD'.repeat(limit - written);
}
