/** What the compiler knows by its identity, and never looks into. */
import { cel } from '../../authoring/raw.js';
import * as wrappers from '../../authoring/wrappers/index.js';
import { wrapperSource } from '../../authoring/wrappers/source.js';

const NAMES = new Map<unknown, string>(
  Object.entries({ ...wrappers, ...wrappers.format, cel }).map(([name, fn]) => [fn, name]),
);

export function intrinsicName(value: object): string | undefined {
  return NAMES.get(value);
}

export function isOpaque(value: object): boolean {
  return NAMES.has(value) || wrapperSource(value) !== undefined;
}
