/** How many entries one index covers. A search takes one step for each index, and at most this many for the rest. */
const BLOCK = 64;

interface Entry<T> {
  readonly key: string;
  readonly value: T;
  readonly count: number;
  readonly earlier?: Entry<T>;
  /** On the last entry of a block, once it has been searched: the block's values by key, and what comes before it. */
  index?: { readonly values: ReadonlyMap<string, readonly T[]>; readonly before?: Entry<T> };
}

/** An immutable list of keyed values. Adding shares all earlier entries, so both sides of a branch can add their own. */
export class History<T> {
  constructor(private readonly latest?: Entry<T>) {}

  with(key: string, value: T): History<T> {
    return new History({ key, value, count: (this.latest?.count ?? 0) + 1, earlier: this.latest });
  }

  /** The values under `key`, newest first. */
  all(key: string): T[] {
    const found: T[] = [];
    for (let entry = this.latest; entry;) {
      if (entry.count % BLOCK === 0) {
        const { values, before } = (entry.index ??= indexOf(entry));
        const some = values.get(key);
        if (some) found.push(...some);
        entry = before;
      } else {
        if (entry.key === key) found.push(entry.value);
        entry = entry.earlier;
      }
    }
    return found;
  }
}

function indexOf<T>(last: Entry<T>): NonNullable<Entry<T>['index']> {
  const values = new Map<string, T[]>();
  let entry: Entry<T> | undefined = last;
  for (; entry && entry.count > last.count - BLOCK; entry = entry.earlier) {
    values.set(entry.key, [...(values.get(entry.key) ?? []), entry.value]);
  }
  return { values, before: entry };
}
