import { describePath, isJsonObject, ownValue, stringifyJson, type Json, type Path } from '#base';

/** A side that has nothing at the path is undefined. */
export interface Difference {
  readonly path: Path;
  readonly expected?: Json;
  readonly actual?: Json;
}

const LONGEST_VALUE = 200;

/** The deepest places where two values differ. The order of keys does not count. */
export function differencesOf(expected: Json | undefined, actual: Json | undefined, path: Path = []): Difference[] {
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((item, index) => differencesOf(item, actual[index], [...path, index]));
  }
  if (isJsonObject(expected) && isJsonObject(actual)) {
    const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
    return [...keys].flatMap((key) => differencesOf(ownValue(expected, key), ownValue(actual, key), [...path, key]));
  }
  return spelling(expected) === spelling(actual) ? [] : [{ path, expected, actual }];
}

export function describeDifference({ path, expected, actual }: Difference): string {
  const [emitted, live] = [spelling(expected), spelling(actual)];
  // Two long expressions may differ only near their ends.
  const shared = emitted.split('').findIndex((character, index) => character !== live[index]);
  const from = shared > LONGEST_VALUE / 2 ? shared - 40 : 0;
  const excerpt = (text: string): string =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + LONGEST_VALUE)}${text.length > from + LONGEST_VALUE ? '…' : ''}`;
  return `${describePath(path)}: emitted ${excerpt(emitted)}, the cluster has ${excerpt(live)}`;
}

function spelling(value: Json | undefined): string {
  return value === undefined ? 'nothing' : stringifyJson(value);
}
