/** Lowers and simplifies each function of a policy. */
import type { Policy } from '../authoring/policy.js';
import { isResource } from '../k8s/api/resource.js';
import type { Expr } from '../cel/ast.js';
import { PolicyError, type Diagnostic, type Span } from '../base/diagnostics/diagnostic.js';
import type { CompileOptions } from '../targets/validating/compile.js';
import { effectiveCheck } from '../targets/validating/effective-check.js';
import * as ir from './ir/build.js';
import { Facts } from './ir/facts.js';
import { OPERATION } from './ir/membership.js';
import type { AnyFunction } from './load/inspect.js';
import { contextFor, type Role } from './lower/context.js';
import { lowerFunction } from './lower/index.js';
import { refusals } from './lower/refusal.js';
import { failurePolicyOf } from '../targets/validating/manifests.js';
import { withCanonicalVariables } from './optimise/names.js';
import { withOptionalChains } from './optimise/optionals.js';
import { simplified } from './optimise/simplify.js';
import { escapingThrows, guarded } from './optimise/throws.js';
import { spanOfFunction } from './places.js';

export interface LoweredFunction {
  readonly name: string;
  readonly source: Span;
  readonly expr: Expr;
  /** Whether the function can throw, in which case some of its errors are there on purpose. */
  readonly mayThrow?: boolean;
}

export interface LoweredPolicy {
  readonly conditions: readonly LoweredFunction[];
  readonly rules: readonly (LoweredFunction & { readonly message?: LoweredFunction })[];
  readonly auditAnnotations: readonly LoweredFunction[];
  readonly invariants: readonly (LoweredFunction & { readonly verdict: 'denied' | 'admitted' })[];
}

/** Throws one error with the refusals of all functions. */
export function lowerFunctions(policy: Policy, { kubernetes, captures, shapes }: CompileOptions): LoweredPolicy {
  const objects = policy.resources.map((target, i) => ({
    shape: shapes.resources[i]!,
    kind: isResource(target) ? target.kind : undefined,
  }));
  const refused: Diagnostic[] = [];
  const lower = (
    name: string,
    role: Role,
    facts: Facts,
    own: AnyFunction,
    fn = own,
  ): LoweredFunction & { plain: Expr } => {
    const source = spanOfFunction(policy, name, own, captures);
    try {
      const { expr, throws } = lowerFunction(fn, role, contextFor(role, objects, shapes.params), {
        kubernetes,
        captures,
        source,
        facts,
      });
      const plain = simplified(expr, facts);
      // The text of a message that fails is replaced by the fallback, so no verdict hangs on it.
      const decides = role === 'check' || role === 'condition';
      const errorsDeny = role === 'check' && failurePolicyOf(policy) === 'Fail';
      const escaping = decides ? escapingThrows(plain, throws, errorsDeny) : ir.FALSE;
      const exact = ir.booleanOf(escaping) === false ? plain : simplified(guarded(plain, escaping, errorsDeny), facts);
      const whole = withOptionalChains(exact, decides && throws.length > 0);
      return { name, source, plain, expr: withCanonicalVariables(whole), mayThrow: throws.length > 0 };
    } catch (thrown) {
      // Code that is nested deeply enough overflows the stack, in any of these steps.
      const error = thrown instanceof RangeError ? new PolicyError({ ...refusals.tooLarge(), span: source }) : thrown;
      if (!(error instanceof PolicyError)) throw error;
      refused.push(...error.diagnostics);
      return { name, source, plain: ir.TRUE, expr: ir.TRUE };
    }
  };

  const matched = new Facts().assume(ir.oneOf(OPERATION, policy.operations.map(ir.text)));
  const conditions = Object.entries(policy.when ?? {}).map(([name, fn]) => lower(name, 'condition', matched, fn));
  const applies = conditions.reduce((facts, { plain }) => facts.assume(plain), matched);
  const lowered: LoweredPolicy = {
    conditions,
    rules: Object.entries(policy.rules).map(([name, { check, message }]) => ({
      ...lower(name, 'check', applies, check, effectiveCheck(policy, name)),
      message: typeof message === 'function' ? lower(name, 'message', applies, message) : undefined,
    })),
    auditAnnotations: Object.entries(policy.auditAnnotations ?? {}).map(([name, fn]) =>
      lower(name, 'annotation', applies, fn),
    ),
    invariants: Object.entries(policy.invariants ?? {}).map(([name, invariant]) => ({
      ...lower(name, 'check', matched, 'denies' in invariant ? invariant.denies : invariant.admits),
      verdict: 'denies' in invariant ? 'denied' : 'admitted',
    })),
  };
  if (refused.length > 0) throw new PolicyError(refused);
  return lowered;
}
