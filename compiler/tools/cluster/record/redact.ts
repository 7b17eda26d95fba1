/** Takes the secrets out of what is about to be written to a fixture. */
import { isJsonObject, type Json, type JsonObject } from '#base';
import { hideSecrets, REDACTED, secretTextsOf } from '#k8s/admission';
import { withMetadata } from '../objects.js';

/** Tools keep a copy of the whole applied object in these. */
const COPIES = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'kapp.k14s.io/original',
  'objectset.rio.cattle.io/applied',
];

/** A shorter label, or a shorter piece of a value, is far more often a name such as `shop` than a password. */
const SHORTEST_PART = 8;

/** Equal values get equal placeholders, so a fixture still shows whether an update changed one. */
export class Redactor {
  private readonly placeholders = new Map<string, string>();

  private secrets: string[];

  /** `objects` are read first, since the old state of a Secret may repeat a value of its new one. */
  constructor(objects: readonly (Json | undefined)[] = []) {
    this.secrets = secretTextsOf(objects);
  }

  /**
   * A copy without managed fields, applied copies, and the values of a Secret or a token, also where
   * the Secret's labels and annotations repeat them.
   */
  clean(object: JsonObject): JsonObject {
    this.secrets = [...new Set([...this.secrets, ...secretTextsOf([object])])];
    const redacted =
      object['kind'] === 'Secret'
        ? this.secret(object)
        : object['kind'] === 'TokenRequest'
          ? { ...object, status: {} }
          : object;
    const { metadata } = object;
    if (!isJsonObject(metadata)) return redacted;
    const cleaned = (field: string, holdsSecret: (text: string) => boolean): Json | undefined => {
      const entries = entriesOf(metadata[field])
        .filter(([key]) => !COPIES.includes(key))
        .map(([key, text]): [string, Json] => [key, holdsSecret(textOf(text)) ? REDACTED : text]);
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    };
    const isSecret = object['kind'] === 'Secret';
    const repeats = (text: string): boolean => isSecret && hideSecrets(text, this.secrets) !== text;
    const isPart = (text: string): boolean =>
      isSecret && text.length >= SHORTEST_PART && this.secrets.some((secret) => secret.includes(text));
    return withMetadata(redacted, {
      managedFields: undefined,
      labels: cleaned('labels', (text) => repeats(text) && text.length >= SHORTEST_PART),
      annotations: cleaned('annotations', (text) => repeats(text) || isPart(text)),
    });
  }

  private secret({ data, stringData, ...rest }: JsonObject): JsonObject {
    const encoded = entriesOf(stringData).map(([key, text]) => [key, base64(textOf(text))] as const);
    const entries = [...entriesOf(data), ...encoded].map(([key, value]): [string, string] => [
      key,
      this.placeholder(key, textOf(value)),
    ]);
    return entries.length > 0 ? { ...rest, data: Object.fromEntries(entries) } : rest;
  }

  private placeholder(key: string, value: string): string {
    if (value === '') return '';
    const word = this.placeholders.get(value) ?? `REDACTED-${this.placeholders.size + 1}`;
    this.placeholders.set(value, word);
    // The server refuses a registry's credentials unless they are JSON.
    return base64(key.startsWith('.docker') ? JSON.stringify({ [word]: {} }) : word);
  }
}

const entriesOf = (map: Json | undefined): [string, Json][] => (isJsonObject(map) ? Object.entries(map) : []);
const base64 = (text: string): string => Buffer.from(text).toString('base64');
const textOf = (value: Json): string => (typeof value === 'object' ? '' : String(value));
