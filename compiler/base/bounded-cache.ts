const CAPACITY = 20_000;

/** Remembers what is made for a key. It starts afresh when full, so that endless input cannot fill the memory. */
export class BoundedCache<T> {
  private readonly entries = new Map<string, T>();

  get(key: string, make: () => T): T {
    let value = this.entries.get(key);
    if (value === undefined) {
      value = make();
      if (this.entries.size >= CAPACITY) this.entries.clear();
      this.entries.set(key, value);
    }
    return value;
  }
}
