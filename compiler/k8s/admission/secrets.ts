/** Finds the values of Secrets in other text, so that no output repeats them. */
import { isJsonObject, ownValue, type Json } from '#base';

export const REDACTED = 'REDACTED';

/** Anything shorter turns up in other text by chance. */
const SHORTEST_SOUGHT = 4;

/** A long value that a message has cut short is still found by this many of its first characters. */
const BEGINNING = 16;

/** A word of JSON, a URL or an env file. One that a `=`, `":` or `://` follows names a value, and is none itself. */
const WORD = /([^\s"'`,;:=@&?<>(){}[\]\\]+)(=(?![=\s"']|$)|":|: |:\/\/)?/g;

/**
 * Every spelling of the values of those `objects` that are Secrets, longest first: in base64, plain, and the parts of a
 * value that has several, such as the password in a registry's credentials or in a database's URL.
 */
export function secretTextsOf(objects: readonly (Json | undefined)[]): string[] {
  const secrets = objects.filter((object) => ownValue(object, 'kind') === 'Secret');
  const valuesIn = (field: string): string[] =>
    secrets
      .map((secret) => ownValue(secret, field))
      .flatMap((map) => (isJsonObject(map) ? Object.values(map) : []))
      .flatMap((value) => (typeof value === 'object' ? [] : String(value)));
  const plain = [...valuesIn('data').map(decoded), ...valuesIn('stringData')];
  const words = plain.flatMap(wordsOf);
  // A registry's `auth` is `user:password` in base64 once more.
  const inner = words.map(decoded).filter((text) => /^[!-~]+:[!-~]+$/.test(text));
  const spellings = [...plain, ...words, ...inner.flatMap(wordsOf)]
    .filter((text) => text.trim().length >= SHORTEST_SOUGHT)
    .flatMap((text) => [text.trim(), JSON.stringify(text.trim()).slice(1, -1), Buffer.from(text).toString('base64')]);
  return [...new Set([...valuesIn('data'), ...spellings])]
    .filter(({ length }) => length >= SHORTEST_SOUGHT)
    .sort((a, b) => b.length - a.length);
}

/** `text` with each of `secrets` replaced by `REDACTED`. */
export function hideSecrets(text: string, secrets: readonly string[]): string {
  let hidden = text;
  for (const secret of secrets) {
    const beginning = secret.slice(0, BEGINNING);
    for (let at = hidden.indexOf(beginning); at >= 0; at = hidden.indexOf(beginning, at + REDACTED.length)) {
      let length = beginning.length;
      while (length < secret.length && hidden[at + length] === secret[length]) length++;
      hidden = hidden.slice(0, at) + REDACTED + hidden.slice(at + length);
    }
  }
  return hidden;
}

function wordsOf(text: string): string[] {
  return Array.from(text.matchAll(WORD)).flatMap(([, word, namesAValue]) => (namesAValue ? [] : [word!]));
}

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}
