import { stringifyJson, WholeDouble } from '#base';
import { isGoMap, Unreadable, type GoData } from './go-data.js';
import type { ListSchema } from './merge-schema.js';

/** An item of a merged list for which no key can be made. */
export class KeylessItem {
  constructor(readonly why: string) {}
}

/** What identifies an item of a merged list, as the server's messages write it: `[name="app"]`, or `[="a"]` in a set. */
export function itemKeyOf(item: GoData, { items, keys = [] }: ListSchema): string | KeylessItem {
  if (keys.length === 0) {
    if (isGoMap(item)) return new KeylessItem("associative list without keys has an element that's a map type");
    if (Array.isArray(item)) return new KeylessItem('not supported: associative list with lists as elements');
    if (item === null) return new KeylessItem("associative list without keys has an element that's an explicit null");
    return `[=${describeData(item)}]`;
  }
  if (item === null) return new KeylessItem('associative list with keys may not have a null element');
  if (!isGoMap(item)) return new KeylessItem('associative list with keys may not have non-map elements');
  let parts = '';
  for (const name of keys.length > 1 ? keys.toSorted() : keys) {
    const value = Object.hasOwn(item, name) ? item[name] : items.map?.field(name)?.default;
    if (value !== undefined) parts += `${parts && ','}${name}=${describeData(value)}`;
  }
  if (parts !== '') return `[${parts}]`;
  const names = keys.map((name) => JSON.stringify(name)).join(' ');
  return new KeylessItem(
    `associative list with keys has an element that omits all key fields [${names}] (and doesn't have default values for any key fields)`,
  );
}

export function describeData(data: GoData): string {
  if (typeof data === 'string') return JSON.stringify(data);
  if (data instanceof Unreadable) return data.description;
  if (data instanceof WholeDouble) return String(data.value);
  return Array.isArray(data) ? 'a list' : isGoMap(data) ? 'a map' : stringifyJson(data);
}
