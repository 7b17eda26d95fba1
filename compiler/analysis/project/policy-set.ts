import {
  DOCUMENT_EXTENSIONS,
  documentOf,
  InputError,
  ownValue,
  readListing,
  resolvePaths,
  suggestName,
  valueAt,
  type Document,
  type Json,
  type Listing,
  type Part,
  type Path,
  type Problem,
  type ReadOptions,
  type Span,
} from '#base';
import {
  DEFAULT_KUBERNETES,
  isAtLeast,
  isResource,
  notYetStaticWarning,
  OLDEST_KUBERNETES,
  type AnyBindingManifest,
  type AnyPolicyManifest,
  type BindingManifest,
  type KubernetesVersion,
  type MutatingBindingManifest,
  type MutatingPolicyManifest,
  type PolicyManifest,
} from '#k8s/api';
import type { ServedResource } from '#k8s/schema';
import { Cluster, isReview, locateProblem, type FieldProblem } from '#k8s/admission';
import {
  Admission,
  expressionAt,
  inServedVersion,
  mutating,
  placeOfPath,
  TARGETS,
  validating,
  withAllParts,
  type AdmissionOptions,
  type CompiledPolicy,
  type PolicyAssumptions,
  type PolicyGroup,
  type PolicyTarget,
} from '#targets';
import { loadConfig } from './config.js';
import { compileInProjects } from './defaults.js';
import { GENERATED_LABEL } from './layout.js';
import { paramObjectsOf } from './params.js';
import { unreadStaticWarnings } from './unread-static.js';

/** Policies and bindings from any mix of manifests and TypeScript, each with the place that it came from. */
export interface PolicySet extends LoadedGroup<PolicyManifest, BindingManifest> {
  /** `policies` and `bindings` are the validating ones. */
  readonly mutating: LoadedGroup<MutatingPolicyManifest, MutatingBindingManifest>;
  /** The other Kubernetes objects of those files, and the policies' `paramObjects`. They are part of the cluster. */
  readonly objects: readonly Document[];
  readonly kubernetes: KubernetesVersion;
  /** Whether someone chose `kubernetes`. Only lint asks. */
  readonly isReleaseNamed?: boolean;
}

/** The policies of one kind, and their bindings. */
export interface LoadedGroup<P, B> {
  readonly policies: readonly Loaded<P>[];
  readonly bindings: readonly Loaded<B>[];
  /** Those that a later one of the same name has replaced. Only lint looks at them. */
  readonly replaced?: Pick<LoadedGroup<P, B>, 'policies' | 'bindings'>;
}

export interface Loaded<M> {
  readonly manifest: M;
  span(path?: Path, part?: Part): Span;
  /** Set for what came from a file of manifests. */
  readonly document?: Document;
  /** Set for what came from TypeScript. */
  readonly compiled?: CompiledPolicy;
}

export interface LoadOptions extends ReadOptions {
  readonly kubernetes?: KubernetesVersion;
  /** Where the config is that gives TypeScript policies their release. The working directory unless given. */
  readonly root?: string;
  /** Stands in for `root` in the search for their `defaults`, as when they come from another revision. */
  readonly defaultsRoot?: string;
  /** Unless this is false, a manifest that the server would refuse is an InputError. */
  readonly validate?: boolean;
}

const TARGET_KINDS = TARGETS.flatMap(({ policyKind, bindingKind }) => [policyKind, bindingKind]);
const KINDS_OF_GROUP = [...TARGET_KINDS, 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

const FIXTURE_KEYS = ['fixtures', 'bases', 'object', 'oldObject'];

const MOST_PROBLEMS = 50;

/** What paths hold, before it is checked and sorted into a set. */
export interface PolicySources {
  readonly compiled: readonly CompiledPolicy[];
  readonly documents: readonly Document[];
}

export async function loadPolicySet(paths: string | readonly string[], options: LoadOptions = {}): Promise<PolicySet> {
  const { compiled, documents } = await readPolicySources(listPolicyFiles(paths, options), options);
  return unlessEmpty(policySetOf(compiled, documents, options), paths);
}

/** For judging requests. See `policySetToRun`. */
export async function loadPolicySetToRun(
  paths: string | readonly string[],
  options: LoadOptions = {},
): Promise<PolicySet> {
  return unlessEmpty(policySetToRun(await readPolicySources(listPolicyFiles(paths, options), options), options), paths);
}

/**
 * A set for judging requests. A release has its own roles, defaults and CEL, so the default release must not follow from
 * which policies are in the set: adding a manifest would then change the verdict of a TypeScript policy.
 */
export function policySetToRun({ compiled, documents }: PolicySources, options: LoadOptions): PolicySet {
  return policySetOf(compiled, documents, options, DEFAULT_KUBERNETES);
}

function unlessEmpty(set: PolicySet, paths: string | readonly string[]): PolicySet {
  if ([set, set.mutating].some(({ policies, bindings }) => policies.length + bindings.length > 0)) return set;
  throw new InputError({
    id: 'no-policies',
    message: `there is no ${TARGETS.map(({ policyKind }) => policyKind).join(' or ')} in ${[paths].flat().join(', ')}`,
    help: 'give manifests, or TypeScript modules whose default export is a policy',
  });
}

export function listPolicyFiles(paths: string | readonly string[], options: ReadOptions = {}): Listing {
  for (const warning of unreadStaticWarnings([paths].flat())) options.warn?.(warning);
  return resolvePaths(paths, { ...options, extensions: [...DOCUMENT_EXTENSIONS, '.ts', '.mts'] });
}

export async function readPolicySources(listing: Listing, options: LoadOptions): Promise<PolicySources> {
  const isModule = (file: string): boolean => /\.m?[jt]s$/.test(file);
  const { files } = listing;
  const documents = readListing({ ...listing, files: files.filter((file) => !isModule(file)) }, options);
  const modules = files.filter((file) => isModule(file) && !/\.d\.m?ts$/.test(file));
  const compiled = modules.length === 0 ? [] : await compileModules(modules, options);
  return { compiled, documents };
}

async function compileModules(files: string[], options: LoadOptions): Promise<CompiledPolicy[]> {
  const config = await loadConfig(options.root);
  if (options.kubernetes === undefined && config.releaseWarning) options.warn?.(config.releaseWarning);
  const kubernetes = options.kubernetes ?? config.kubernetes ?? OLDEST_KUBERNETES;
  const current = options.defaultsRoot === undefined ? config : await loadConfig(options.defaultsRoot);
  return compileInProjects(files, kubernetes, current);
}

/** Of two policies or bindings with one name the later counts, as with `kubectl apply`. */
export function policySetOf(
  compiled: readonly CompiledPolicy[],
  documents: readonly Document[] = [],
  options: LoadOptions = {},
  fallback?: KubernetesVersion,
): PolicySet {
  const hasManifests = TARGETS.some((target) => manifestsOf(target, documents).policies.length > 0);
  const compiledFor = compiled[0]?.kubernetes;
  const usual = fallback ?? (hasManifests ? undefined : compiledFor) ?? DEFAULT_KUBERNETES;
  // CEL that was compiled for a later release may not run on the usual one.
  const kubernetes = options.kubernetes ?? (compiledFor && isAtLeast(compiledFor, usual) ? compiledFor : usual);

  const refusals =
    options.validate === false
      ? []
      : TARGETS.flatMap((target) => refusalsOf(target, documents, kubernetes, options.kubernetes !== undefined));
  const problems = [...documents.flatMap(kindProblems), ...refusals];
  if (problems.length > 0) throw new InputError(problems.slice(0, MOST_PROBLEMS));

  const paramObjects = compiled.flatMap(({ definition, source }) =>
    paramObjectsOf(definition).map((object) => documentOf(object, source)),
  );
  return {
    ...groupOf(validating, { compiled, documents }, kubernetes, options),
    mutating: groupOf(mutating, { compiled, documents }, kubernetes, options),
    objects: [...paramObjects, ...documents.filter(isClusterObject)],
    kubernetes,
  };
}

function groupOf<P extends AnyPolicyManifest, B extends AnyBindingManifest>(
  target: Pick<PolicyTarget<P, B>, 'policyKind' | 'bindingKind'>,
  { compiled, documents }: PolicySources,
  kubernetes: KubernetesVersion,
  options: LoadOptions,
): LoadedGroup<P, B> {
  const written = manifestsOf(target, documents);
  const own = withAllParts(compiled).filter(({ manifest }) => manifest.kind === target.policyKind);
  const compiledBindings = own.flatMap((policy) =>
    policy.bindings.map((manifest): Loaded<unknown> => ({ manifest, span: () => policy.source, compiled: policy })),
  );
  const policies = distinct([...(own.map(loadedPolicy) as Loaded<P>[]), ...written.policies], options);
  const bindings = distinct([...(compiledBindings as Loaded<B>[]), ...written.bindings], options);
  for (const policy of policies.kept) {
    const warning = notYetStaticWarning(nameOf(policy.manifest) ?? '', kubernetes);
    if (warning) options.warn?.({ ...warning, span: policy.span(['metadata', 'name']) });
  }
  return {
    policies: policies.kept,
    bindings: bindings.kept,
    replaced: { policies: policies.replaced, bindings: bindings.replaced },
  };
}

/** Fixtures among `clusterObjects` are passed over, since a folder of fixtures holds both. */
export function clusterDocumentsOf(set: PolicySet, clusterObjects: readonly Document[]): Document[] {
  const isShortFixture = (value: Json): boolean =>
    ownValue(value, 'kind') === undefined && FIXTURE_KEYS.some((key) => ownValue(value, key) !== undefined);
  return [...set.objects, ...clusterObjects.filter(({ value }) => !isReview(value) && !isShortFixture(value))];
}

export function admissionOf(
  set: PolicySet,
  clusterObjects: readonly Document[] = [],
  defaultCostGate = false,
): Admission {
  return admissionIn(new Cluster(clusterDocumentsOf(set, clusterObjects), set.kubernetes), set, defaultCostGate);
}

/** `cluster` should not hold `declaredResourcesOf(set)`: each policy is given only the kinds that it declares itself. */
export function admissionIn(cluster: Cluster, set: PolicySet, defaultCostGate = false): Admission {
  return new Admission({ ...manifestsToRun(set), cluster, defaultCostGate });
}

/** What `Admission` needs of a set. It is plain data. */
export function manifestsToRun(
  set: PolicySet,
): Pick<AdmissionOptions, 'policies' | 'bindings' | 'assumptions' | 'mutating'> {
  const plain = <P extends AnyPolicyManifest, B>({ policies, bindings }: LoadedGroup<P, B>): PolicyGroup<P, B> => ({
    policies: policies.map(({ manifest }) => manifest),
    bindings: bindings.map(({ manifest }) => manifest),
    assumptions: policies.map(assumptionsOf),
  });
  return { ...plain(set), mutating: plain(set.mutating) };
}

/** The manifests of its policies of both kinds, the mutating ones first. */
export function everyPolicyOf({ policies, mutating }: PolicySet): AnyPolicyManifest[] {
  return [...mutating.policies, ...policies].map(({ manifest }) => manifest);
}

export function assumptionsOf(policy: Loaded<AnyPolicyManifest>): PolicyAssumptions {
  const { compiled, manifest } = policy;
  const reliesOnDefaults = Boolean(compiled ?? manifest.metadata.labels?.[GENERATED_LABEL]);
  return { declared: declaredResourcesOf({ policies: [policy] }), reliesOnDefaults };
}

/** The kinds that TypeScript policies name, which are taken to be served even where no CRD is given. */
export function declaredResourcesOf(set: {
  readonly policies: readonly Loaded<unknown>[];
  readonly mutating?: PolicySet['mutating'];
}): ServedResource[] {
  return [...set.policies, ...(set.mutating?.policies ?? [])]
    .flatMap(({ compiled }) => (compiled ? [...compiled.definition.resources, compiled.definition.params] : []))
    .filter((target) => target !== undefined && isResource(target))
    .map(({ group, version, kind, plural, scope, subresource, objectApiVersion, schema }) => {
      const spec = { group, version, kind, plural, scope, subresource, objectApiVersion, schema };
      return { ...spec, operations: ['CREATE', 'UPDATE', 'DELETE'] };
    });
}

/** The documents that are a target's policies and bindings. Only their `kind` has been looked at. */
function manifestsOf<P extends AnyPolicyManifest, B extends AnyBindingManifest>(
  { policyKind, bindingKind }: Pick<PolicyTarget<P, B>, 'policyKind' | 'bindingKind'>,
  documents: readonly Document[],
): { policies: Loaded<P>[]; bindings: Loaded<B>[] } {
  const ofKind = <M>(kind: string): Loaded<M>[] =>
    documents
      .filter(({ value }) => ownValue(value, 'kind') === kind)
      .map((document) => ({
        manifest: document.value as M,
        span: (path, part) => document.span(path, part),
        document,
      }));
  return { policies: ofKind(policyKind), bindings: ofKind(bindingKind) };
}

/** What the API server would refuse to create. */
function refusalsOf(
  target: PolicyTarget,
  documents: readonly Document[],
  kubernetes: KubernetesVersion,
  isNamed: boolean,
): Problem[] {
  const { policies, bindings } = manifestsOf(target, documents);
  const judged = ({ manifest }: Loaded<unknown>): unknown =>
    isNamed ? manifest : inServedVersion(manifest, kubernetes);
  return [
    ...policies.flatMap((policy) => located('policy', policy, target.validatePolicy(judged(policy), kubernetes))),
    ...bindings.flatMap((binding) => located('binding', binding, target.validateBinding(judged(binding), kubernetes))),
  ];
}

export function loadedPolicy(compiled: CompiledPolicy): Loaded<AnyPolicyManifest> {
  const span = (path: Path = []): Span => {
    const place = placeOfPath(compiled.manifest, path);
    return (place && expressionAt(compiled, place)?.source) ?? compiled.source;
  };
  return { manifest: compiled.manifest, span, compiled };
}

function nameOf(manifest: unknown): string | undefined {
  const name = valueAt(manifest as Json, ['metadata', 'name']);
  return typeof name === 'string' ? name : undefined;
}

function located(what: 'policy' | 'binding', loaded: Loaded<unknown>, problems: readonly FieldProblem[]): Problem[] {
  const name = nameOf(loaded.manifest);
  const context = {
    id: `bad-${what}` as const,
    subject: name ? `${what} ${name}` : what,
    span: loaded.span.bind(loaded),
  };
  return problems.slice(0, MOST_PROBLEMS).map((problem) => locateProblem(problem, context));
}

/** A misspelt kind would otherwise drop a policy without a word. */
function kindProblems(document: Document): Problem[] {
  const [apiVersion, kind] = [ownValue(document.value, 'apiVersion'), ownValue(document.value, 'kind')];
  if (typeof apiVersion !== 'string' || !apiVersion.startsWith('admissionregistration.k8s.io/')) return [];
  const text = typeof kind === 'string' ? kind : '';
  if (KINDS_OF_GROUP.includes(text)) return [];
  const message = text === '' ? 'this object has no `kind`' : `${apiVersion} has no kind ${text}`;
  return [{ id: 'bad-policy', message, span: document.span(['kind']), help: suggestName(text, TARGET_KINDS) }];
}

/** A folder of policies may hold any other data too. */
function isClusterObject({ value }: Document): boolean {
  const kind = ownValue(value, 'kind');
  const isObject =
    typeof kind === 'string' && typeof ownValue(value, 'apiVersion') === 'string' && Boolean(nameOf(value));
  return isObject && !KINDS_OF_GROUP.includes(kind);
}

function distinct<M>(all: readonly Loaded<M>[], { warn }: LoadOptions): Record<'kept' | 'replaced', Loaded<M>[]> {
  const replaced: Loaded<M>[] = [];
  const byName = new Map<unknown, Loaded<M>>();
  for (const loaded of all) {
    const name = nameOf(loaded.manifest);
    const earlier = byName.get(name);
    if (earlier) {
      replaced.push(earlier);
      warn?.({
        id: 'duplicate-name',
        severity: 'warning',
        message: `this replaces an earlier object named ${name}`,
        span: loaded.span(['metadata', 'name']),
        notes: [{ message: 'the earlier one', span: earlier.span(['metadata', 'name']) }],
      });
    }
    byName.set(name ?? loaded, loaded);
  }
  return { kept: [...byName.values()], replaced };
}
