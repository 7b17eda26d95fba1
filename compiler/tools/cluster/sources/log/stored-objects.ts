import type { JsonObject } from '#base';

/** This bounds memory. */
const MOST_REMEMBERED = 20_000;

interface NotedState {
  readonly time: number;
  readonly object: JsonObject | undefined;
}

/** A log has no old objects, so this keeps the latest state that it has shown of each. A time is NaN where it is unknown. */
export class StoredObjects {
  private readonly latest = new Map<string, NotedState>();
  /** These are never forgotten, as a Namespace may be written once and matter for the rest of the log. */
  private readonly watched = new Map<string, NotedState>();
  private allWatched?: JsonObject[];
  private lastWatchedAt = -Infinity;

  constructor(private readonly isWatched?: (object: JsonObject) => boolean) {}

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

    if (object && this.isWatched?.(object)) this.watched.set(key, { time, object });
    else if (!this.watched.delete(key)) return;
    this.allWatched = undefined;
    if (time > this.lastWatchedAt) this.lastWatchedAt = time;
  }

  /** In a log that is in order, this is the same array until one of the objects changes. */
  watchedBefore(time: number): readonly JsonObject[] {
    const list = (): JsonObject[] =>
      [...this.watched.values()].flatMap((state) => (state.time > time ? [] : [state.object!]));
    return this.lastWatchedAt > time ? list() : (this.allWatched ??= list());
  }
}
