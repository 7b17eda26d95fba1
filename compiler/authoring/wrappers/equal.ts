import { wrapperSource } from './source.js';

/**
 * Deep equality, of JSON and of what the other wrappers give. A key that holds `undefined` counts as absent.
 * `===` on two objects asks whether they are the same object, which no rule means.
 */
export function equal<T>(left: T | null | undefined, right: T | null | undefined): boolean {
  return deepEqual(left, right);
}

function deepEqual(left: unknown, right: unknown): boolean {
  if (typeof left !== 'object' || typeof right !== 'object' || left === null || right === null) return left === right;
  if (Array.isArray(left) || Array.isArray(right)) {
    if (!Array.isArray(left) || !Array.isArray(right) || left.length !== right.length) return false;
    return left.every((item, at) => deepEqual(item, right[at]));
  }
  const [leftKind, rightKind] = [wrapperSource(left)?.name, wrapperSource(right)?.name];
  if (leftKind !== rightKind) return false;
  if (leftKind !== undefined) return (left as { equals(other: unknown): boolean }).equals(right);
  const [mine, theirs] = [presentMembers(left), presentMembers(right)];
  return mine.size === theirs.size && [...mine].every(([key, member]) => deepEqual(member, theirs.get(key)));
}

function presentMembers(object: object): Map<string, unknown> {
  return new Map(Object.entries(object).filter(([, member]) => member !== undefined));
}
