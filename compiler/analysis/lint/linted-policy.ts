import { isJsonObject, ownValue, valueAt, type Json } from '#base';
import { isResource, isStaticName, type KubernetesVersion, type MatchResources } from '#k8s/api';
import { shapeOfResource, shapeOfSchema, type Catalogue, type ServedResource, type Shape } from '#k8s/schema';
import { labelsOf } from '#k8s/admission';
import { declaredResourcesOf, type Loaded, type PolicySet } from '#analysis/project';
import { scenarioOf, type RequestScenario } from './analysis/scenario.js';
import { survey } from './analysis/search.js';
import type { EvaluationEvent } from './analysis/world.js';
import { requestKindsOf, type RequestKind } from './request-kinds.js';
import { sitesOf, type ExpressionSite } from './site.js';
import type { LintableBinding, LintableManifest } from './manifests.js';

/** What a policy's expressions do with one kind of request. */
export interface RequestSurvey {
  readonly scenario: RequestScenario;
  readonly events: ReadonlyMap<ExpressionSite, readonly EvaluationEvent[]>;
}

const UNDESCRIBED = {};

/** A well-formed policy that is being linted, with all that the checks share. */
export class LintedPolicy {
  readonly manifest: LintableManifest;
  readonly kubernetes: KubernetesVersion;
  readonly sites: readonly ExpressionSite[];
  /** The catalogue's, and those that the policy's TypeScript declares. */
  readonly resources: readonly ServedResource[];
  readonly params: { readonly served?: ServedResource; readonly shape?: Shape; readonly objects: readonly Json[] };
  readonly surveys: readonly RequestSurvey[];

  constructor(
    readonly policy: Loaded<LintableManifest>,
    readonly bindings: readonly Loaded<LintableBinding>[],
    private readonly set: PolicySet,
    readonly catalogue: Catalogue,
  ) {
    this.manifest = policy.manifest;
    this.kubernetes = set.kubernetes;
    this.sites = sitesOf(policy, set.kubernetes);
    const declared = declaredResourcesOf({ policies: [policy] }).filter(
      ({ group, version, plural, subresource }) =>
        !catalogue.byResource({ group, version, resource: plural }, subresource),
    );
    this.resources = [...catalogue.resources, ...declared];

    const { apiVersion = '', kind = '' } = this.manifest.spec.paramKind ?? {};
    const served = catalogue.byKind(apiVersion, kind) ?? declared.find((one) => one.kind === kind);
    const shape = (served && shapeOfResource(served)) ?? policy.compiled?.shapes.params;
    this.params = {
      served,
      shape,
      objects: this.#objects(apiVersion, kind).filter((object) => this.#isReferred(object)),
    };

    const dependsOnOperation = this.sites.some(({ program }) => /oldObject|operation/.test(program.text));
    const surveys: RequestSurvey[] = [];
    for (const request of requestKindsOf(this)) {
      const last = surveys.at(-1);
      if (last && !dependsOnOperation && isSameWrite(last.scenario.request, request)) {
        surveys.push({ scenario: { ...last.scenario, request }, events: last.events });
      } else {
        const scenario = scenarioOf(this, request);
        surveys.push({ scenario, events: survey(scenario) });
      }
    }
    this.surveys = surveys;
  }

  /** The policy's own match, and that of each binding, with the path at which it stands. */
  get matches(): { owner: Loaded<unknown>; path: readonly string[]; match: MatchResources | undefined }[] {
    return [
      { owner: this.policy, path: ['spec', 'matchConstraints'], match: this.manifest.spec.matchConstraints },
      ...this.bindings.map((owner) => ({
        owner,
        path: ['spec', 'matchResources'],
        match: owner.manifest.spec.matchResources,
      })),
    ];
  }

  /** False where `kubernetes` is only a default. */
  get isReleaseNamed(): boolean {
    return this.set.isReleaseNamed === true;
  }

  /** Whether the server reads it from a file, and so lets it see policies and bindings. */
  get isStatic(): boolean {
    return isStaticName(this.manifest.metadata.name, this.kubernetes);
  }

  /** Whether an error denies the request. */
  get failsClosed(): boolean {
    return this.manifest.spec.failurePolicy !== 'Ignore';
  }

  shapeOf(served: ServedResource): Shape {
    const { definition, shapes } = this.policy.compiled ?? {};
    const isIt = (target: NonNullable<typeof definition>['resources'][number]): boolean =>
      isResource(target) && target.kind === served.kind && target.group === served.group;
    const declared = shapes?.resources[definition?.resources.findIndex(isIt) ?? -1];
    return (
      shapeOfResource(served) ?? (declared?.kind === 'object' ? declared : shapeOfSchema(UNDESCRIBED, served.scope))
    );
  }

  /** The labels of a Namespace, as far as the given objects tell them. */
  namespaceLabels(name: string): Json {
    const labels = labelsOf(
      this.#objects('v1', 'Namespace').find((one) => valueAt(one, ['metadata', 'name']) === name),
    );
    return { ...(isJsonObject(labels) && labels), 'kubernetes.io/metadata.name': name };
  }

  #objects(apiVersion: string, kind: string): Json[] {
    const values = this.set.objects.map(({ value }) => value);
    return values.filter((value) => ownValue(value, 'kind') === kind && ownValue(value, 'apiVersion') === apiVersion);
  }

  #isReferred(object: Json): boolean {
    return this.bindings.some(({ manifest }) => manifest.spec.paramRef?.name === valueAt(object, ['metadata', 'name']));
  }
}

/** Whether `update` differs from `create` in nothing but the operation. */
function isSameWrite(create: RequestKind, update: RequestKind): boolean {
  const isPair = create.served === update.served && create.operation === 'CREATE' && update.operation === 'UPDATE';
  return isPair && create.rule === update.rule && create.bindings.length === update.bindings.length;
}
