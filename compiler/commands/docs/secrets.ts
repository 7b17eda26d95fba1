import { isJsonObject, type Json, type JsonObject } from '#base';
import { hideSecrets, REDACTED, secretTextsOf } from '#k8s/admission';

/** Keeps the values of Secrets out of an example, wherever it repeats them. Fixtures are sometimes made from real ones. */
export class SecretHider {
  private readonly secrets: readonly string[];

  /** `objects` are all that the example's text can have come from. */
  constructor(objects: readonly (Json | undefined)[]) {
    this.secrets = secretTextsOf(objects);
  }

  text(text: string): string {
    return hideSecrets(text, this.secrets);
  }

  object(object: JsonObject): JsonObject {
    const isSecret = object['kind'] === 'Secret';
    // A Secret's own fields are hidden whole, since a very short value is not looked for in text.
    const hidden = (key: string, value: Json): Json =>
      isSecret && (key === 'data' || key === 'stringData')
        ? withStrings(value, () => REDACTED)
        : key === 'apiVersion' || key === 'kind'
          ? value
          : withStrings(value, (text) => this.text(text));
    return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, hidden(key, value)]));
  }
}

function withStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === 'string') return value && change(value);
  if (Array.isArray(value)) return value.map((item) => withStrings(item, change));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withStrings(member, change)]));
}
