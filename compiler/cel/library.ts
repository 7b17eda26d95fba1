/** The form in which `libraries/` and `standard/` declare functions. `function-table.ts` gathers the declarations. */
import type { KubernetesVersion } from '#k8s/api';
import type { Expr } from './ast.js';
import type { CelError, CelResult, CelValue } from './runtime/value.js';
import type { CelType } from './types.js';

/** Takes the target, if there is one, and then the arguments. None of them is an error. */
export type Implementation = (...args: never[]) => CelResult;

/**
 * The cost of the call itself. It is charged on failure too, so any of the values can be an error.
 * The rules of common functions index `args`, since destructuring a list takes longer than most of those functions.
 */
export type CostRule = (args: readonly CelResult[], result: CelResult) => number;

export interface Overload {
  /** The server's name for the overload. */
  readonly id: string;
  /** Whether the first parameter is written as the target: `a.f(b)`. */
  readonly member?: boolean;
  readonly parameters: readonly CelType[];
  readonly result: CelType;
  /** The first release that accepts it in a new policy, where that differs from its library's. */
  readonly since?: KubernetesVersion;
  /** The last release that has this variant, where a later one behaves otherwise. */
  readonly until?: KubernetesVersion;
  /**
   * Called only with values of the parameters' types. As on the server, a list or a map is judged by its first element
   * alone. Left out where the function has a `run` of its own.
   */
  readonly run?: Implementation;
  /** Bound on the server as a function of any arity, which stops at a failed argument and then costs nothing. */
  readonly variadic?: boolean;
  /** Applies only where the checker has settled on this one overload. */
  readonly cost?: CostRule;
  /** Takes the place of `cost` where costs are strict, as they are from 1.32. */
  readonly strictCost?: CostRule;
}

/** A call as the checker leaves it. The target, if there is one, comes first in `args`. */
export interface CheckedCall {
  readonly node: Expr;
  readonly member: boolean;
  readonly args: readonly Expr[];
  readonly kubernetes: KubernetesVersion;
  readonly typeOf: (node: Expr) => CelType;
}

/** When a call fails, although its arguments have the right types. The compiler, `import` and the solver rely on this. */
export type FailureRule =
  | 'never'
  /** CEL has no test for it. */
  | 'sometimes'
  /** Where this function, called in the same way, is false: `quantity(s)` fails unless `isQuantity(s)`. */
  | { readonly unless: string }
  /** Where the argument is a string for which this function is false: `range.containsIP(s)` fails unless `isIP(s)`. */
  | { readonly unlessArgument: string }
  /** At least where the argument does not match this pattern. */
  | { readonly unlessMatches: string };

/** What a rule writes for the function: a function that `vapc` exports, or a method of the first argument. */
export type JavaScriptName = { readonly export: string } | { readonly method: string };

/** Functions of one name in several libraries are merged, and overloads are tried in the order declared. */
export interface CelFunction {
  /** `find`, `sets.contains`, or an operator such as `_+_`. */
  readonly name: string;
  readonly overloads: readonly Overload[];
  readonly fails: FailureRule;
  /** Null where no single name stands for the function, so that the compiler and `import` need code of their own. */
  readonly javascript: JavaScriptName | null;
  /** One implementation for all overloads, which gets values of any type. */
  readonly run?: Implementation;
  /**
   * Kubernetes' own rule, which goes by the function's name and so also applies to `dyn` values. It applies where costs
   * are strict and the overload has no rule. With no rule, a call costs 1.
   */
  readonly cost?: CostRule;
  /** Refuses a call that type-checks, for what its literals say: "compilation failed". */
  readonly validate?: (call: CheckedCall) => { readonly node: Expr; readonly message: string } | undefined;
  /**
   * Gets the arguments that are constant, and undefined for the others, once for each call in an expression. It may
   * give an implementation for that call, which gets values of any type, or an error: "program instantiation failed".
   */
  readonly specialise?: (constants: readonly (CelValue | undefined)[]) => Implementation | CelError | undefined;
}

export interface CelLibrary {
  /**
   * The first release that accepts the library in a new policy, which is one after the release that brought it.
   * For a library that the newest known release brought, that is `next`.
   */
  readonly since?: KubernetesVersion | 'next';
  readonly functions: readonly CelFunction[];
  /** Types whose names are identifiers, as in `type(x) == net.IP`. */
  readonly types?: readonly CelType[];
}
