/**
 * Registers with cel-js the functions on Kubernetes' own types: quantities, URLs, addresses, versions and the authorizer.
 * The table of functions gives their signatures. The work is done by the wrappers that rules import, which are made of
 * `k8s/values/`, so a new library needs nothing here.
 */
import type { Environment } from '@marcbachmann/cel-js';
import { Quantity } from '#k8s/values';
import { FUNCTION_TABLE, isLibraryType, jsExportOf, jsMethodOf, type CelType, type FunctionRow } from '#cel';
import { wrappers } from '#authoring';
import { registerCall } from './register.js';

type Methods = Readonly<Record<string, (...args: unknown[]) => unknown>>;

/** cel-js tells a value's type by its class, so each type gets a subclass of this. */
class Holder {
  constructor(readonly wrapper: unknown) {}
}

/** Makes a wrapper into a cel-js value of the named type. */
export type HoldWrapper = (typeName: string, wrapper: unknown) => unknown;

/** cel-js has timestamps and durations of its own. */
const isKubernetesType = (type: CelType): boolean =>
  isLibraryType(type) && !['timestamp', 'duration'].includes(type.kind);

const isOfWrappers = (row: FunctionRow): boolean => {
  const { parameters, result } = row.overload;
  if (jsExportOf(row)) return isKubernetesType(result) || !isLibraryType(result);
  return jsMethodOf(row) !== undefined && isKubernetesType(parameters[0]!);
};

export function registerWrapperFunctions(environment: Environment): HoldWrapper {
  // Of an overload that differs by release, the newest will do.
  const rows = FUNCTION_TABLE.filter((row) => isOfWrappers(row) && row.overload.until === undefined);
  const types = rows.flatMap(({ overload }) => [...overload.parameters, overload.result]).filter(isKubernetesType);
  const classes = new Map(types.map(({ name }) => [name, class extends Holder {}]));
  const hold: HoldWrapper = (typeName, wrapper) => new (classes.get(typeName)!)(wrapper);
  for (const [name, holderClass] of classes) {
    environment.registerType(name, holderClass);
    environment.registerOperator(`${name} == ${name}`, (left: Holder, right: Holder) =>
      wrappers.equal(left.wrapper, right.wrapper),
    );
  }

  for (const row of rows) {
    const { member, parameters, result } = row.overload;
    const names = parameters.map(({ name }) => name);
    const call = member ? `${names[0]}.${row.name}(${names.slice(1).join()})` : `${row.name}(${names.join()})`;
    registerCall(environment, `${call}: ${result.name}`, (...args: unknown[]) => {
      const value = run(
        row,
        args.map((argument) => (argument instanceof Holder ? argument.wrapper : argument)),
      );
      if (isKubernetesType(result)) return hold(result.name, value);
      return result.kind === 'int' ? BigInt(value as number | bigint) : value;
    });
  }
  return hold;
}

function run(row: FunctionRow, [first, ...rest]: unknown[]): unknown {
  // The wrapper's `asInteger` gives a JavaScript number, which rounds above 2^53.
  if (row.name === 'asInteger' && first instanceof Quantity) return first.asInt64();
  const exported = jsExportOf(row);
  if (exported) return (wrappers[exported] as Methods[string])(first, ...rest);
  return (first as Methods)[jsMethodOf(row)!]!(...rest);
}
