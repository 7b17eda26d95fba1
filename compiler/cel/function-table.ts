/**
 * The one table of CEL's functions, gathered from the declarations of `standard/` and `libraries/`. The compiler, lint,
 * the solver, `import` and the checks read it, and keep no lists of their own.
 */
import { OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import type { Call, Expr } from './ast.js';
import { LIBRARIES } from './libraries/index.js';
import type { CelLibrary, Overload } from './library.js';
import { STANDARD_LIBRARIES } from './standard/index.js';
import { isOptionalType, type CelType } from './types.js';
import { jsonPatchLibrary } from './libraries/json-patch.js';

const ALL_LIBRARIES = [...STANDARD_LIBRARIES, ...LIBRARIES, jsonPatchLibrary];

type Declaration = (typeof ALL_LIBRARIES)[number]['functions'][number];

/** Code that treats some functions apart names them by this type, so that a misspelt name does not compile. */
export type CelFunctionName = Declaration['name'];

/** The functions that make a value from a string, such as `quantity` and `url`. */
export type ParserName = Exclude<
  Extract<Declaration, { javascript: { export: string }; fails: object }>['name'],
  `${string}.${string}`
>;

/** One overload, with all that is known of it. Its cost and result type are those of `overload`. */
export interface FunctionRow extends Pick<Declaration, 'name' | 'fails' | 'javascript'> {
  readonly overload: Overload;
  /** The first release that accepts it in a new policy. */
  readonly since: KubernetesVersion;
}

export const FUNCTION_TABLE: readonly FunctionRow[] = ALL_LIBRARIES.flatMap((library) =>
  library.functions.flatMap((declaration) => {
    const { name, fails, javascript, overloads } = declaration;
    const { since = OLDEST_KUBERNETES }: CelLibrary = library;
    if (since === 'next') return [];
    return overloads.map((overload) => ({ name, fails, javascript, overload, since: overload.since ?? since }));
  }),
);

const ROWS_BY_NAME = new Map<string, FunctionRow[]>();
for (const row of FUNCTION_TABLE) ROWS_BY_NAME.set(row.name, [...rowsNamed(row.name), row]);

/** What can stand before the dot in a function's name, as `sets` does in `sets.contains`. */
export const FUNCTION_NAMESPACES: ReadonlySet<string> = new Set(
  FUNCTION_TABLE.flatMap(({ name }) => /^(\w+)\.\w+$/.exec(name)?.[1] ?? []),
);

/** Empty if no release has such a function. */
export function rowsNamed(name: string): readonly FunctionRow[] {
  return ROWS_BY_NAME.get(name) ?? [];
}

/** The overloads that a call may mean, going by its name and form alone. */
export function rowsOfCall({ name, target }: Call): readonly FunctionRow[] {
  const qualified = target?.kind === 'identifier' ? rowsNamed(`${target.name}.${name}`) : [];
  if (qualified.length > 0) return qualified;
  return rowsNamed(name).filter(({ overload }) => (overload.member ?? false) === (target !== undefined));
}

/** A call of the overload. `args` start with the target, if it has one. */
export function callOfRow({ name, overload }: FunctionRow, args: readonly Expr[]): Call {
  if (overload.member) return { kind: 'call', target: args[0]!, name, args: args.slice(1) };
  const [first, second] = name.split('.') as [string, string?];
  if (second === undefined) return { kind: 'call', name, args };
  return { kind: 'call', target: { kind: 'identifier', name: first }, name: second, args };
}

/** The first release that accepts the function in a new policy. */
export function firstAccepted(name: CelFunctionName): KubernetesVersion {
  return rowsNamed(name)[0]!.since;
}

/** The function that tells whether a call will succeed, such as `isQuantity` for `quantity`. */
export function successTestOf({ fails }: FunctionRow): CelFunctionName | undefined {
  return typeof fails === 'object' && 'unless' in fails ? fails.unless : undefined;
}

/** The function that tells whether a string will do as the argument, such as `isIP` for `containsIP`. */
export function argumentTestOf({ fails }: FunctionRow): CelFunctionName | undefined {
  return typeof fails === 'object' && 'unlessArgument' in fails ? fails.unlessArgument : undefined;
}

export function jsMethodOf({ javascript }: FunctionRow): string | undefined {
  return javascript && 'method' in javascript ? javascript.method : undefined;
}

/** The names that `vapc` must export. */
export type WrapperExport = Extract<Declaration['javascript'], { export: string }>['export'];

export function jsExportOf({ javascript }: FunctionRow): WrapperExport | undefined {
  return javascript && 'export' in javascript ? javascript.export : undefined;
}

/** Whether a value of the type is no plain data, but a quantity, a URL, a time, an authorizer or the like. */
export function isLibraryType(type: CelType): boolean {
  return ['object', 'opaque', 'timestamp', 'duration'].includes(type.kind) && !isOptionalType(type);
}

/** A set of function names that the type checker has checked. */
export function functionSet(...names: CelFunctionName[]): ReadonlySet<string> {
  return new Set(names);
}

/** The tests for a part of a string. */
export const SUBSTRING_TESTS = functionSet('startsWith', 'endsWith', 'contains');

/** Handlers for some functions, by names that the type checker has checked. */
export function byFunction<Handler>(handlers: Partial<Record<CelFunctionName, Handler>>): ReadonlyMap<string, Handler> {
  return new Map(Object.entries(handlers));
}
