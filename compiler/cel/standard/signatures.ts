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
 * The error for an operand that `name` cannot take. The server adds the name only where the operand's type has no such
 * operation at all (`takes` lists the kinds that do), and even then not for the three types that have methods.
 */
export function unsupported(name: string, operand: CelValue, takes: readonly CelType['kind'][] = []): CelError {
  const isQuiet = [...takes, 'string', 'timestamp', 'duration'].includes(typeOf(operand).kind);
  return isQuiet ? NO_SUCH_OVERLOAD : new CelError(`no such overload: ${name}`);
}
