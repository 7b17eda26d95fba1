/** Makes the mutants of any ValidatingAdmissionPolicy: each differs from it in one small way. */
import type { BindingManifest, PolicyManifest } from '../../../k8s/api/manifests.js';
import type { Expr } from '../../../cel/ast.js';
import { parse } from '../../../cel/parse.js';
import { print } from '../../../cel/print.js';
import { mapChildren, nodesOf } from '../../../cel/tree.js';
import { changesOf } from './expression-changes.js';
import { matchChangesOf } from './match-changes.js';

export interface Mutant {
  /** How it differs, as the end of a sentence that begins "no fixture notices if". */
  readonly description: string;
  readonly manifest: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
  /** The changed stretch of CEL. A mutant of what is matched has none. */
  readonly site?: {
    readonly list: ExpressionList;
    readonly index: number;
    readonly start?: number;
    readonly end?: number;
  };
}

type ExpressionList = 'matchConditions' | 'validations' | 'variables';

export function mutantsOf(manifest: PolicyManifest, bindings: readonly BindingManifest[] = []): Mutant[] {
  const withSpec = (changes: object): PolicyManifest => ({ ...manifest, spec: { ...manifest.spec, ...changes } });
  const ofExpressions = decidingExpressions(manifest).flatMap(({ list, index, expr }) =>
    changesOf(expr, list !== 'variables').map(({ at, target, replacement, description }): Mutant => {
      const replace = (node: Expr): Expr => (node === target ? replacement : mapChildren(node, replace));
      const entries = (manifest.spec[list] ?? []).map((entry, other) =>
        other === index ? { ...entry, expression: print(replace(expr)) } : entry,
      );
      return {
        description,
        manifest: withSpec({ [list]: entries }),
        bindings,
        site: { list, index, start: at.start, end: at.end },
      };
    }),
  );
  const ofPolicy = matchChangesOf(manifest.spec.matchConstraints).map(({ match, description }) => ({
    description: `the policy ${description}`,
    manifest: withSpec({ matchConstraints: match }),
    bindings,
  }));
  const ofBindings = bindings.flatMap((binding, index) =>
    matchChangesOf(binding.spec.matchResources ?? {}).map(({ match, description }) => ({
      description: `the binding \`${binding.metadata.name}\` ${description}`,
      manifest,
      bindings: bindings.with(index, { ...binding, spec: { ...binding.spec, matchResources: match } }),
    })),
  );
  return [...ofExpressions, ...ofPolicy, ...ofBindings];
}

/** The conditions, the validations and the variables that these use. What only words a message decides nothing. */
export function decidingExpressions({ spec }: PolicyManifest): { list: ExpressionList; index: number; expr: Expr }[] {
  const parsed = (list: ExpressionList): { list: ExpressionList; index: number; expr: Expr }[] =>
    (spec[list] ?? []).map(({ expression }, index) => ({ list, index, expr: parse(expression) }));
  const validations = parsed('validations');
  const used = new Set(validations.flatMap(({ expr }) => variablesIn(expr)));
  // A variable can use only those before it.
  const variables = parsed('variables')
    .reverse()
    .filter(({ index, expr }) => {
      const isUsed = used.has(spec.variables?.[index]?.name ?? '');
      if (isUsed) for (const name of variablesIn(expr)) used.add(name);
      return isUsed;
    });
  return [...parsed('matchConditions'), ...variables.reverse(), ...validations];
}

function variablesIn(expr: Expr): string[] {
  return nodesOf(expr).flatMap((node) =>
    node.kind === 'select' && node.operand.kind === 'identifier' && node.operand.name === 'variables'
      ? [node.field]
      : [],
  );
}
