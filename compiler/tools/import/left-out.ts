/** A warning for each part of the input that is not in the modules, so that nothing is lost without a word. */
import { isJsonObject, valueAt, type Diagnostic, type Document, type Json, type Span } from '#base';
import { isCrd } from '#k8s/schema';
import type { Loaded, PolicySet } from '#analysis/project';
import type { PolicyDraft } from './drafts.js';
import { isOfParamKind, isSecret } from './param-objects.js';

/** The fields of `metadata` that are imported, and those that the server writes by itself. */
const ACCOUNTED_METADATA = [
  ...['name', 'namespace', 'labels', 'annotations'],
  ...['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'],
];

const leftOut = (what: string, why: string, span: Span, help?: string): Diagnostic => ({
  id: 'not-imported',
  severity: 'warning',
  message: `${what} is left out: ${why}`,
  span,
  help,
});

/** Parts of an imported policy, of its bindings and of its param objects. */
export function leftOutParts({ policy, bindings, paramObjects, module }: PolicyDraft): Diagnostic[] {
  const { variables = [], validations = [] } = policy.manifest.spec;
  const written = new Map(module!.expressions.map((expression) => [expression.path.join(), expression]));
  const unusedVariables = (variables ?? []).flatMap(({ name }, i) =>
    written.has(['spec', 'variables', i, 'expression'].join())
      ? []
      : leftOut(`the variable ${name}`, 'no rule needs it', policy.span(['spec', 'variables', i, 'name'])),
  );
  const replacedMessages = (validations ?? []).flatMap(({ message }, i) => {
    const dynamic = written.get(['spec', 'validations', i, 'messageExpression'].join());
    if (!message || dynamic === undefined || dynamic.keepsMessage) return [];
    const why = 'a rule has one message, and that comes from the messageExpression';
    return leftOut('this message', why, policy.span(['spec', 'validations', i, 'message']));
  });
  const sources = [
    policy,
    ...bindings,
    ...paramObjects.map((one) => ({ manifest: one.value, span: one.span.bind(one) })),
  ];
  return [...unusedVariables, ...replacedMessages, ...sources.flatMap(leftOutMetadata)];
}

function leftOutMetadata(source: Loaded<unknown>): Diagnostic[] {
  const metadata = valueAt(source.manifest as Json, ['metadata']);
  return Object.keys(isJsonObject(metadata) ? metadata : {})
    .filter((key) => !ACCOUNTED_METADATA.includes(key))
    .map((key) => leftOut(`metadata.${key}`, 'a module has no place for it', source.span(['metadata', key])));
}

/** Whole documents. Policies and bindings that are left out are reported where that is decided. */
export function leftOutDocuments(
  documents: readonly Document[],
  imported: readonly PolicyDraft[],
  { policies }: PolicySet,
): Diagnostic[] {
  const params = new Set(imported.flatMap(({ paramObjects }) => paramObjects));
  const crds = new Set(imported.flatMap(({ module }) => module!.definitions.map(({ name }) => name)));
  return documents.flatMap((document) => {
    const [kind, name] = [['kind'], ['metadata', 'name']].map((path) => valueAt(document.value, path));
    if (kind === 'ValidatingAdmissionPolicy' || kind === 'ValidatingAdmissionPolicyBinding') return [];
    if (params.has(document) || (isCrd(document.value) && crds.has(name as string))) return [];
    const what = typeof kind === 'string' && typeof name === 'string' ? `the ${kind} ${name}` : 'this document';
    const report = (why: string): Diagnostic => leftOut(what, why, document.span(), 'keep applying it as you do today');

    const refused = imported.find(({ refusedParams }) => refusedParams?.objects.includes(document));
    if (refused)
      return report(
        `the params of ${refused.policy.manifest.metadata.name} do not compile: ${refused.refusedParams!.reason}`,
      );
    if (!policies.some(({ manifest }) => isOfParamKind(document, manifest)))
      return report('no imported policy uses it');
    return report(
      isSecret(document)
        ? "a Secret's values do not belong in source code"
        : 'no imported `paramRef` selects it by its name, namespace and labels, or a later object replaces it',
    );
  });
}
