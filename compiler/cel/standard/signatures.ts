/** Helpers for declaring the standard overloads. */
import type { Overload } from '../library.js';
import { CelError, NO_SUCH_OVERLOAD, typeOf, type Value } from '../runtime/value.js';
import { typeParameter, type Type } from '../types.js';

export const A = typeParameter('A');
export const B = typeParameter('B');

export function overload(id: string, parameters: Type[], result: Type, more?: Partial<Overload>): Overload {
  return { id, parameters, result, ...more };
}

/** A type as the server's overload ids spell it. */
export function idOf({ kind }: Type): string {
  return kind === 'int' || kind === 'uint' ? `${kind}64` : kind;
}

/**
 * The error for an operand that `name` cannot take. The server adds the name only where the operand's type has no such
 * operation at all (`takes` lists the kinds that do), and even then not for the three types that have methods.
 */
export function unsupported(name: string, operand: Value, takes: readonly Type['kind'][] = []): CelError {
  const isQuiet = [...takes, 'string', 'timestamp', 'duration'].includes(typeOf(operand).kind);
  return isQuiet ? NO_SUCH_OVERLOAD : new CelError(`no such overload: ${name}`);
}
