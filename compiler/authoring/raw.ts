import type { JsonValue } from '#k8s/api';

/** Thrown when raw CEL is run as JavaScript, which cannot be done. */
export class RawCelError extends Error {
  override readonly name = 'RawCelError';
}

/**
 * The escape hatch: CEL that is emitted as written, inside any function of a policy. `T` is its result's type.
 * Each `${value}` is lowered to an expression of its own, so text never becomes code.
 *
 *     check: ({ object }) => cel<boolean>`${object.spec.ports}.isSorted()`
 */
export function cel<T extends JsonValue | undefined = boolean>(text: TemplateStringsArray, ...values: unknown[]): T {
  throw new RawCelError(`only the API server can run \`${String.raw(text, ...values.map(() => '…'))}\``);
}
