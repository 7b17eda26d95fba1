/** Takes the secrets out of what is about to be written to a fixture. */
import { isJsonObject, type Json, type JsonObject } from '../../../base/json.js';
import { withMetadata } from '../objects.js';

/** Tools keep a copy of the whole applied object in these. */
const COPIES = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'kapp.k14s.io/original',
  'objectset.rio.cattle.io/applied',
];

/** A shorter value turns up in an annotation by chance. */
const SHORTEST_SOUGHT = 4;

/** Equal values get equal placeholders, so a fixture still shows whether an update changed one. */
export class Redactor {
  private readonly placeholders = new Map<string, string>();

  /** A copy without managed fields and applied copies; and if it is a Secret or a token, without its values. */
  clean(object: JsonObject): JsonObject {
    const redacted =
      object['kind'] === 'Secret'
        ? this.secret(object)
        : object['kind'] === 'TokenRequest'
          ? { ...object, status: {} }
          : object;
    if (!isJsonObject(object['metadata'])) return redacted;
    const annotations = entriesOf(object['metadata']['annotations'])
      .filter(([key]) => !COPIES.includes(key))
      .map(([key, text]): [string, Json] => [
        key,
        object['kind'] === 'Secret' && this.holdsSecret(text) ? 'REDACTED' : text,
      ]);
    return withMetadata(redacted, {
      managedFields: undefined,
      annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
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

  private holdsSecret(annotation: Json): boolean {
    const spellings = [...this.placeholders.keys()].flatMap((value) => {
      const plain = Buffer.from(value, 'base64').toString().trim();
      return plain.length < SHORTEST_SOUGHT ? [] : [value, plain, JSON.stringify(plain).slice(1, -1)];
    });
    return spellings.some((spelling) => textOf(annotation).includes(spelling));
  }
}

const entriesOf = (map: Json | undefined): [string, Json][] => (isJsonObject(map) ? Object.entries(map) : []);
const base64 = (text: string): string => Buffer.from(text).toString('base64');
const textOf = (value: Json): string => (typeof value === 'object' ? '' : String(value));
