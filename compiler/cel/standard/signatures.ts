/** Helpers for declaring the standard overloads. */
import type { Overload } from '../library.js';
import { CelError, NO_SUCH_OVERLOAD, typeOf, type CelValue } from '../runtime/value.js';
import { typeParameter, type CelType } from '../types.js';

export const A = typeParameter('A');
export const B = typeParameter('B');

export function overload(id: string, parameters: CelType[], result: CelType, more?: Partial<Overload>): Overload {
  return { id, parameters, result, ...more };
}

/** A type as the server's overload ids spell it. */
export function idOf({ kind }: CelType): string {
  return kind === 'int' || kind === 'uint' ? `${kind}64` : kind;
}

/**
 * The error for an operand that `name` cannot take: "no such overload", with or without `name` after it. The server
 * leaves the name out if the operand's type has the operation for other arguments (`takes` lists those types), and
 * always for strings, timestamps and durations.
 */
export function unsupported(name: string, operand: CelValue, takes: readonly CelType['kind'][] = []): CelError {
  const isQuiet = [...takes, 'string', 'timestamp', 'duration'].includes(typeOf(operand).kind);
  return isQuiet ? NO_SUCH_OVERLOAD : new CelError(`no such overload: ${name}`);
}
