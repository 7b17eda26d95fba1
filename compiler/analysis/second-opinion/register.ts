import type { Environment } from '@marcbachmann/cel-js';
import { FUNCTION_NAMESPACES } from '#cel';

export type CelJsHandler = (...args: never[]) => unknown;

/**
 * Registers a function by a signature such as `string.find(string): string` or `sets.contains(list, list): bool`.
 * cel-js has no dotted names, so `sets` becomes a constant and `contains` a method of it.
 */
export function registerCall(environment: Environment, signature: string, handler: CelJsHandler): void {
  const [, namespace = '', rest] = /^(\w+)\.(\w+\(.*)$/.exec(signature) ?? [];
  const run = handler as (...args: unknown[]) => unknown;
  if (!FUNCTION_NAMESPACES.has(namespace)) {
    environment.registerFunction(signature, run, { async: false });
    return;
  }
  // cel-js's own name for the type of `optional` has this form too.
  const typeName = `${namespace[0]!.toUpperCase()}${namespace.slice(1)}Namespace`;
  if (!environment.hasVariable(namespace)) {
    const namespaceClass = class {};
    environment.registerType(typeName, namespaceClass).registerConstant(namespace, typeName, new namespaceClass());
  }
  environment.registerFunction(`${typeName}.${rest}`, (_: unknown, ...args: unknown[]) => run(...args), {
    async: false,
  });
}
