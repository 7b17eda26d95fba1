const HIDDEN = '[redacted]';

/** What looks like a token: long, unbroken, and with digits among its letters. Or a line of a PEM file. */
const TOKEN_LIKE = /^[A-Za-z\d+/=]{40,}$|(?<![\w+=.~-])(?=[\w+=.~-]*\d)[\w+=.~-]{32,}/gm;
const LINK = /(https?:\/\/\S+)/;
/** A link's password, and the value of a parameter such as `access_token`. */
const SECRET_IN_LINK = /(?<=\/\/[^/:@]*:)[^/@]+(?=@)|(?<=[?&#][\w-]*(?:token|secret|password|signature)[\w-]*=)[^&]+/gi;

/** The credentials that a connection has seen, to keep them out of what is printed. */
export class Secrets {
  readonly #known = new Set<string>();

  remember(...secrets: readonly (string | undefined)[]): void {
    // Hiding a very short one would garble ordinary words.
    for (const secret of secrets) if (secret !== undefined && secret.length > 5) this.#known.add(secret);
  }

  redact(text: string): string {
    return [...this.#known].reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  }

  /** For a plugin's words, which may hold a token that is not known yet. A link to sign in with has to stay usable. */
  redactProse(text: string): string {
    const parts = this.redact(text).split(LINK);
    return parts.map((part, at) => part.replace(at % 2 === 0 ? TOKEN_LIKE : SECRET_IN_LINK, HIDDEN)).join('');
  }
}
