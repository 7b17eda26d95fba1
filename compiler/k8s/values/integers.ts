export const MAX_INT64 = 2n ** 63n - 1n;

export function isInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export type ComparisonSign = -1 | 0 | 1;

export function orderOf<T extends bigint | number | string>(left: T, right: T): ComparisonSign {
  return left < right ? -1 : left > right ? 1 : 0;
}
