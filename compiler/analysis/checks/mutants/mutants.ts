/** Makes the mutants of any policy: each differs from it in one small way. */
import type { AnyBindingManifest, AnyPolicyManifest } from '#k8s/api';
import { mapChildren, nodesOf, parse, print, type Expr } from '#cel';
import {
  expressionsIn,
  withExpression,
  type ExpressionPlace,
  type ExpressionRole,
  type ManifestExpression,
} from '#targets';
import { changesOf } from './expression-changes.js';
import { matchChangesOf } from './match-changes.js';

export interface Mutant<P = AnyPolicyManifest, B = AnyBindingManifest> {
  /** How it differs, as the end of a sentence that begins "no fixture notices if". */
  readonly description: string;
  /** The description for TypeScript whose CEL is its opposite, if that is another. */
  readonly whenNegated?: string;
  /** Whether it only makes a condition always true, or always false. */
  readonly fixesAnswer?: boolean;
  readonly manifest: P;
  readonly bindings: readonly B[];
  /** The changed stretch of CEL. A mutant of what is matched has none. */
  readonly site?: ExpressionPlace & { readonly start?: number; readonly end?: number };
}

export type DecidingExpression = ManifestExpression & { readonly expr: Expr };

/** These only put a verdict into words, so no change to them changes a verdict. */
const WORDING_ROLES: readonly ExpressionRole[] = ['message', 'annotation'];

export function mutantsOf<P extends AnyPolicyManifest, B extends AnyBindingManifest>(
  manifest: P,
  bindings: readonly B[] = [],
): Mutant<P, B>[] {
  const ofExpressions = decidingExpressions(manifest).flatMap(({ role, index, expr }) =>
    changesOf(expr, isTest(role)).map(({ at, target, replacement, ...described }): Mutant<P, B> => {
      const replace = (node: Expr): Expr => (node === target ? replacement : mapChildren(node, replace));
      return {
        ...described,
        manifest: withExpression(manifest, { role, index }, print(replace(expr))),
        bindings,
        site: { role, index, start: at.start, end: at.end },
      };
    }),
  );
  const ofSteps = expressionsIn(manifest).flatMap(({ role, index, idleCel }) =>
    idleCel === undefined
      ? []
      : {
          description: `this ${role} does nothing`,
          manifest: withExpression(manifest, { role, index }, idleCel),
          bindings,
          site: { role, index },
        },
  );
  const ofPolicy = matchChangesOf(manifest.spec.matchConstraints).map(({ match, description }) => ({
    description: `the policy ${description}`,
    manifest: { ...manifest, spec: { ...manifest.spec, matchConstraints: match } },
    bindings,
  }));
  const ofBindings = bindings.flatMap((binding, index) =>
    matchChangesOf(binding.spec.matchResources ?? {}).map(({ match, description }) => ({
      description: `the binding \`${binding.metadata.name}\` ${description}`,
      manifest,
      bindings: bindings.with(index, { ...binding, spec: { ...binding.spec, matchResources: match } }),
    })),
  );
  return [...ofExpressions, ...ofSteps, ...ofPolicy, ...ofBindings];
}

/** Whether an expression of this role is true or false as a whole. */
export function isTest(role: ExpressionRole): boolean {
  return role === 'condition' || role === 'rule';
}

/** The expressions that an outcome depends on: the conditions, the rules or steps, and the variables that these use. */
export function decidingExpressions(manifest: AnyPolicyManifest): DecidingExpression[] {
  const parsed = expressionsIn(manifest)
    .filter(({ role }) => !WORDING_ROLES.includes(role))
    .map((expression) => ({ ...expression, expr: parse(expression.cel) }));
  const used = new Set<string>();
  // From the last to the first, since an expression can use only the variables before it.
  const deciding = parsed.reverse().filter(({ role, name, expr }) => {
    if (role === 'variable' && !used.has(name)) return false;
    for (const variable of variablesIn(expr)) used.add(variable);
    return true;
  });
  return deciding.reverse();
}

function variablesIn(expr: Expr): string[] {
  return nodesOf(expr).flatMap((node) =>
    node.kind === 'select' && node.operand.kind === 'identifier' && node.operand.name === 'variables'
      ? [node.field]
      : [],
  );
}
