/** What a question takes as known: the policies, and the kinds that the cluster serves. All else is unknown. */
import { isDeepStrictEqual } from 'node:util';
import { documentOf, valueAt, type Document, type JsonObject } from '#base';
import {
  DEFAULT_KUBERNETES,
  isResource,
  type BindingManifest,
  type KubernetesVersion,
  type PolicyManifest,
  type ResourceSpec,
} from '#k8s/api';
import { builtinShapeNamed, shapeOfResource, type Catalogue, type ServedResource, type Shape } from '#k8s/schema';
import { Cluster } from '#k8s/admission';
import type { SolverLimits } from '#authoring';
import type { CompiledValidation } from '#targets';
import { declaredResourcesOf, policySetOf } from '#analysis/project';
import type { Footprint } from '../cel/usage.js';
import type { FormulaMemory } from '../logic/formula-key.js';

/** A policy with its bindings. A `CompiledValidation` is one, and then the types that it declares are taken to hold. */
export interface PolicyWithBindings extends Partial<Pick<CompiledValidation, 'definition' | 'shapes' | 'kubernetes'>> {
  readonly manifest: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
  /** Its param objects, where they are not to be unknown. */
  readonly params?: readonly JsonObject[];
}

export interface SolveOptions extends SolverLimits {
  readonly kubernetes?: KubernetesVersion;
  /** Only the CustomResourceDefinitions count. */
  readonly cluster?: readonly JsonObject[];
  /** Where questions share the `timeout`: the part of it that may be gone when this one ends, and the seconds used so far. */
  readonly sharedTime?: { readonly upTo: number; readonly used: { seconds: number } };
  /** In Z3's units of work, for one check. */
  readonly resourceLimit?: number;
  readonly memory?: FormulaMemory;
  /** Looks for no request, so that the answer is "never" or "unknown". The fuzzer of the proofs uses it. */
  readonly isProofOnly?: boolean;
}

export class Setting {
  readonly kubernetes: KubernetesVersion;
  readonly cluster: Cluster;
  /** The kinds of which every version and subresource is known: the built-in ones, and those with a CRD. */
  readonly defined: Catalogue;
  private readonly crds: readonly JsonObject[];
  private readonly compiled: readonly CompiledValidation[];
  private readonly declared: readonly ServedResource[];

  constructor(
    readonly subjects: readonly PolicyWithBindings[],
    options: SolveOptions,
  ) {
    this.kubernetes = options.kubernetes ?? subjects[0]?.kubernetes ?? DEFAULT_KUBERNETES;
    this.crds = (options.cluster ?? []).filter(({ kind }) => kind === 'CustomResourceDefinition');
    this.compiled = subjects.filter((subject): subject is CompiledValidation => subject.definition !== undefined);
    this.declared = declaredResourcesOf({
      ...policySetOf([]),
      policies: this.compiled.flatMap((policy) => policySetOf([policy]).policies),
    });
    this.cluster = this.clusterWith([]);
    this.defined = new Cluster(documentsOf(this.crds), this.kubernetes).catalogue;
  }

  clusterWith(objects: readonly JsonObject[]): Cluster {
    return new Cluster(documentsOf([...this.crds, ...objects]), this.kubernetes, this.declared);
  }

  isDefined({ group, version, plural, subresource }: ResourceSpec): boolean {
    return this.defined.byResource({ group, version, resource: plural }, subresource) !== undefined;
  }

  /** A declared type counts only where all the policies that declare the kind agree on it. */
  shapeOf(served: ResourceSpec | undefined, { caveats }: Footprint): Shape {
    if (served === undefined) return anyObject();
    if (this.isDefined(served)) return shapeOfResource(served) ?? anyObject();
    const [first, ...others] = this.compiled.flatMap(({ definition, shapes }) =>
      [...definition.resources, definition.params].flatMap((target, i) => {
        const isSame = target && isResource(target) && isSameKind(target, served);
        return (isSame && (shapes.resources[i] ?? shapes.params)) || [];
      }),
    );
    if (first?.kind !== 'object' || others.some((other) => !isDeepStrictEqual(first, other))) return anyObject();
    caveats.add(`if each ${served.kind} fits its declared type`);
    return first;
  }

  /** Whether a CRD's objects have the same fields in both versions: no webhook converts them, and none is pruned. */
  convertsUnchanged(a: ResourceSpec, b: ResourceSpec): boolean {
    const crd = this.crds.findLast((each) => valueAt(each, ['metadata', 'name']) === `${a.plural}.${a.group}`);
    const hasWebhook = valueAt(crd, ['spec', 'conversion', 'strategy']) === 'Webhook';
    return crd !== undefined && !hasWebhook && isDeepStrictEqual(a.schema, b.schema);
  }
}

function isSameKind(a: ResourceSpec, b: ResourceSpec): boolean {
  return a.group === b.group && a.version === b.version && a.kind === b.kind;
}

function documentsOf(objects: readonly JsonObject[]): Document[] {
  return objects.map((object) => documentOf(object, { file: 'the cluster' }));
}

function anyObject(): Shape {
  const metadata = { shape: builtinShapeNamed('ObjectMeta')!, required: true, nullable: false };
  return { kind: 'object', open: true, fields: new Map([['metadata', metadata]]) };
}
