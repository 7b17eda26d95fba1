import type { JsonObject } from '#base';

/** This bounds memory. */
const MOST_REMEMBERED = 20_000;

/** A log has no old objects, so this keeps the latest state that it has shown of each. A time is NaN where it is unknown. */
export class StoredObjects {
  private readonly latest = new Map<string, { readonly time: number; readonly object: JsonObject | undefined }>();

  /** In a log that is out of order, the state that is kept may lie in the request's future. Then there is none. */
  before(key: string, time: number): JsonObject | undefined {
    const known = this.latest.get(key);
    return known && known.time > time ? undefined : known?.object;
  }

  /** Without `object`, it was deleted, or changed in a way that the log does not show. */
  note(key: string, time: number, object: JsonObject | undefined): void {
    if ((this.latest.get(key)?.time ?? NaN) > time) return;
    this.latest.delete(key);
    this.latest.set(key, { time, object });
    if (this.latest.size > MOST_REMEMBERED) this.latest.delete(this.latest.keys().next().value!);
  }

  ofKinds(kinds: readonly string[]): JsonObject[] {
    return [...this.latest.values()].flatMap(({ object }) =>
      object && kinds.includes(object['kind'] as string) ? [object] : [],
    );
  }
}
