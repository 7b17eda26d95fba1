/** Turns ValidatingAdmissionPolicies into TypeScript that gives the same verdicts, and that is known to compile. */
import type { Diagnostic, DiagnosticId, Document, Path, Span } from '#base';
import { KUBERNETES_VERSIONS, type KubernetesVersion } from '#k8s/api';
import { Catalogue, definitionsOf, isCrd } from '#k8s/schema';
import { validatePolicy } from '#targets';
import type { PolicySet } from '#analysis/project';
import { filesOf, refine, type PolicyDraft } from './drafts.js';
import type { OriginalPolicy } from './format.js';
import { INFERRED_KIND } from './inferred-kinds.js';
import { leftOutDocuments, leftOutParts } from './left-out.js';
import type { PolicyModule } from './module.js';
import { selectedParams } from './param-objects.js';
import type { KnownKinds } from './targets.js';

export interface ImportedModules {
  /** The text of each file, by its path inside the policies' directory. */
  readonly files: ReadonlyMap<string, string>;
  /** The version for which the files compile. */
  readonly kubernetes: KubernetesVersion;
  readonly policies: number;
  readonly expressions: number;
  /** How many of them became TypeScript. */
  readonly translated: number;
  /** Warnings, and an error for each policy that is left out. */
  readonly diagnostics: readonly Diagnostic[];
  readonly originals: readonly OriginalPolicy[];
}

/**
 * `kubernetes` is by default the oldest version that accepts all the policies. `documents` are all that the input
 * holds: each one that is not imported gets a warning.
 */
export async function importPolicies(
  set: PolicySet,
  kubernetes = oldestAccepting(set),
  documents: readonly Document[] = set.objects,
): Promise<ImportedModules> {
  const known = knownKinds(set.objects);
  const all = set.policies.map((policy): PolicyDraft => {
    const { name } = policy.manifest.metadata;
    const bindings = set.bindings.filter(({ manifest }) => manifest.spec.policyName === name);
    const paramObjects = selectedParams(
      policy.manifest,
      bindings.map(({ manifest }) => manifest),
      set.objects,
    );
    return { file: `${name.replace(/\.d$/, '-d')}.ts`, policy, bindings, paramObjects, refusals: new Map() };
  });

  await refine(all, known, kubernetes);

  const drafts = all.filter(({ failure }) => failure === undefined);
  const expressions = drafts.flatMap(({ module }) => expressionsOf(module!));
  const translated = expressions.filter(({ fallback }) => !fallback).length;
  const diagnostics = [
    ...drafts.flatMap(warningsOf),
    ...drafts.flatMap(leftOutParts),
    ...strayBindings(set),
    ...leftOutDocuments(documents, drafts, set),
    ...all.flatMap(({ failure }) => failure ?? []),
  ];
  return {
    files: filesOf(drafts),
    kubernetes,
    policies: drafts.length,
    expressions: expressions.length,
    translated,
    diagnostics,
    originals: all.map(originalOf),
  };
}

function originalOf({ file, policy, failure }: PolicyDraft): OriginalPolicy {
  const {
    kind,
    metadata: { name },
  } = policy.manifest;
  const original = { kind, name, file: policy.span().file, imported: [], leftOut: [] };
  if (!failure) return { ...original, imported: [{ rule: name, became: [{ file, policy: name }] }] };
  const reason = failure.message.replace(/^this policy is left out: /, '');
  return { ...original, leftOut: [{ reason, help: 'keep applying it as you do today', span: failure.span }] };
}

function oldestAccepting({ policies, kubernetes }: PolicySet): KubernetesVersion {
  const accepts = (version: KubernetesVersion): boolean =>
    policies.every(({ manifest }) => validatePolicy(manifest, version).length === 0);
  return KUBERNETES_VERSIONS.find(accepts) ?? kubernetes;
}

export function knownKinds(objects: readonly Document[]): KnownKinds {
  return {
    catalogue: new Catalogue(objects.map(({ value }) => value).filter(isCrd)),
    definitions: definitionsOf(objects),
  };
}

/** A variable can be written twice: translated, and as CEL for an expression that stays CEL. */
function expressionsOf({ expressions }: PolicyModule): PolicyModule['expressions'] {
  return [...new Map(expressions.map((expression) => [expression.path.join(), expression])).values()];
}

function warningsOf({ file, policy, bindings, module }: PolicyDraft): Diagnostic[] {
  const warning = (id: DiagnosticId, message: string, span: Span, help?: string): Diagnostic => ({
    id,
    severity: 'warning',
    message,
    span,
    help,
  });
  const { metadata, spec } = policy.manifest;
  const at = (...path: Path): Span => policy.span(path);
  const warnings = expressionsOf(module!).flatMap(({ path, fallback, firstLine }) => {
    if (!fallback) return [];
    const { start, end } = fallback.node ?? {};
    const span = policy.span(path, start === undefined ? 'value' : { start, end });
    return warning('left-as-cel', `left as CEL in ${file}:${firstLine}: ${fallback.reason}`, span);
  });
  if (module!.hasInferredParams) {
    const message = `the type of ${spec.paramKind!.kind} is inferred from its use`;
    warnings.push(
      warning(
        'inferred-params',
        message,
        at('spec', 'paramKind'),
        'import its CustomResourceDefinition together with the policy',
      ),
    );
  }
  if (module!.hasInferredKinds) warnings.push({ ...INFERRED_KIND, span: at('spec', 'matchConstraints') });
  if (bindings.length === 0) {
    const message = `no binding of ${metadata.name} was imported, so it has \`bindings: []\` and no effect`;
    warnings.push(warning('no-binding', message, at('metadata', 'name')));
  }
  return warnings;
}

function strayBindings({ policies, bindings }: PolicySet): Diagnostic[] {
  const names = new Set(policies.map(({ manifest }) => manifest.metadata.name));
  return bindings
    .filter(({ manifest }) => !names.has(manifest.spec.policyName))
    .map((binding) => ({
      id: 'no-policy',
      severity: 'warning',
      message: `this binding is left out, since its policy ${binding.manifest.spec.policyName} was not imported`,
      span: binding.span(['spec', 'policyName']),
    }));
}
