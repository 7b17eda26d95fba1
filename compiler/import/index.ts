/** Turns ValidatingAdmissionPolicies into TypeScript that gives the same verdicts, and that is known to compile. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { validatePolicy } from '../admission/validation/index.js';
import type { BindingManifest, PolicyManifest } from '../api/manifests.js';
import { PolicyError, type Diagnostic, type Span } from '../diagnostics/diagnostic.js';
import type { Document, Path } from '../input/document.js';
import { compileFiles } from '../language/index.js';
import type { Loaded, PolicySet } from '../project/policy-set.js';
import { Catalogue } from '../schema/catalogue.js';
import { definitionsOf, isCrd } from '../schema/typescript/definitions.js';
import { printModule } from '../schema/typescript/module.js';
import { KUBERNETES_VERSIONS, type KubernetesVersion } from '../values/kubernetes-version.js';
import { writeModule, type Module } from './module.js';
import { crdFile, type KnownKinds } from './targets.js';

export interface Imported {
  /** The text of each file, by its path inside the policies' directory. */
  readonly files: ReadonlyMap<string, string>;
  /** The version for which the files compile. */
  readonly kubernetes: KubernetesVersion;
  readonly expressions: number;
  /** How many of them became TypeScript. */
  readonly translated: number;
  readonly warnings: readonly Diagnostic[];
}

/** One policy on its way. */
interface Draft {
  readonly file: string;
  readonly policy: Loaded<PolicyManifest>;
  readonly bindings: readonly BindingManifest[];
  /** The compiler's reasons for refusing translations, by the path of the expression. */
  readonly refusals: Map<string, string>;
  module?: Module;
}

/** `kubernetes` is by default the oldest version that accepts all the policies. */
export async function importPolicies(set: PolicySet, kubernetes = oldestAccepting(set)): Promise<Imported> {
  const known = knownKinds(set.objects);
  const drafts = set.policies.map((policy): Draft => {
    const { name } = policy.manifest.metadata;
    const bindings = set.bindings.map(({ manifest }) => manifest).filter(({ spec }) => spec.policyName === name);
    return { file: `${name.replace(/\.d$/, '-d')}.ts`, policy, bindings, refusals: new Map() };
  });

  // A refusal can hide others behind it, so a policy is compiled again until nothing of it is refused.
  for (let open = drafts; open.length > 0;) {
    for (const draft of open) {
      const source = { policy: draft.policy.manifest, bindings: draft.bindings };
      draft.module = writeModule(source, known, (path) => draft.refusals.get(path.join()));
    }
    open = await refusedAmong(open, kubernetes);
  }

  const expressions = drafts.flatMap(({ module }) => expressionsOf(module!));
  const translated = expressions.filter(({ fallback }) => !fallback).length;
  const warnings = [...drafts.flatMap(warningsOf), ...strayBindings(set)];
  return { files: filesOf(drafts), kubernetes, expressions: expressions.length, translated, warnings };
}

function oldestAccepting({ policies, kubernetes }: PolicySet): KubernetesVersion {
  const accepts = (version: KubernetesVersion): boolean =>
    policies.every(({ manifest }) => validatePolicy(manifest, version).length === 0);
  return KUBERNETES_VERSIONS.find(accepts) ?? kubernetes;
}

function knownKinds(objects: readonly Document[]): KnownKinds {
  return {
    catalogue: new Catalogue(objects.map(({ value }) => value).filter(isCrd)),
    definitions: definitionsOf(objects),
  };
}

function filesOf(drafts: readonly Draft[]): Map<string, string> {
  const definitions = new Set(drafts.flatMap(({ module }) => module!.definitions));
  return new Map([
    ...drafts.map(({ file, module }) => [file, module!.text] as const),
    ...[...definitions].map((definition) => [crdFile(definition), printModule([definition])] as const),
  ]);
}

/** Compiles the drafts, notes each expression that is refused, and gives the drafts that must be compiled again. */
async function refusedAmong(drafts: readonly Draft[], kubernetes: KubernetesVersion): Promise<Draft[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-import-')));
  try {
    for (const [file, text] of filesOf(drafts)) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      writeFileSync(join(directory, file), text);
    }
    await compileFiles(
      drafts.map(({ file }) => join(directory, file)),
      { kubernetes },
    );
    return [];
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const errors = error.diagnostics.filter(({ severity }) => severity === 'error');
    const isIn = ({ file }: Draft, span: Span | undefined): span is Span =>
      span !== undefined && resolve(span.file) === join(directory, file);
    const blamed = errors.filter((fault) =>
      drafts.some((draft) =>
        blame(
          draft,
          fault,
          spansOf(fault).filter((span) => isIn(draft, span)),
        ),
      ),
    );
    if (blamed.length > 0) return [...drafts];
    throw new PolicyError(
      errors.map((fault) => {
        const policy = drafts.find((draft) => spansOf(fault).some((span) => isIn(draft, span)))?.policy;
        return {
          id: 'not-importable',
          message: `this policy cannot be written in TypeScript: ${fault.message}`,
          span: policy?.span(['metadata', 'name']),
        };
      }),
    );
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

function spansOf({ span, notes = [] }: Diagnostic): Span[] {
  return [span, ...notes.map((note) => note.span)].filter((one) => one !== undefined);
}

/** Marks the translated expression at one of `spans` as refused, if there is one. */
function blame({ module, refusals }: Draft, { message }: Diagnostic, spans: readonly Span[]): boolean {
  const culprit = spans
    .map(({ line = 0 }) =>
      module!.expressions.find((one) => !one.fallback && one.firstLine <= line && line <= one.lastLine),
    )
    .find(Boolean);
  const key = culprit?.path.join();
  if (key === undefined) return false;
  if (!refusals.has(key)) refusals.set(key, `the compiler refuses its translation: ${message.split('\n')[0]}`);
  return true;
}

/** A variable can be written twice: translated, and as CEL for an expression that stays CEL. */
function expressionsOf({ expressions }: Module): Module['expressions'] {
  return [...new Map(expressions.map((expression) => [expression.path.join(), expression])).values()];
}

function warningsOf({ file, policy, bindings, module }: Draft): Diagnostic[] {
  const warning = (id: string, message: string, span: Span, help?: string): Diagnostic => ({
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
