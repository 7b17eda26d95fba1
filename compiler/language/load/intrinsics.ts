/** What the compiler knows by its identity, and never looks into. */
import { cel, wrappers, wrapperSource } from '#authoring';

const NAMES = new Map<unknown, string>(
  Object.entries({ ...wrappers, ...wrappers.format, cel }).map(([name, fn]) => [fn, name]),
);

export function intrinsicName(value: object): string | undefined {
  return NAMES.get(value);
}

export function isOpaque(value: object): boolean {
  return NAMES.has(value) || wrapperSource(value) !== undefined;
}
