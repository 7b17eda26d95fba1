/** The CRDs that a server needs before any fixture can be sent to it. */
import type { JsonObject } from '#base';
import { isResource, type ResourceSpec } from '#k8s/api';
import { Catalogue } from '#k8s/schema';
import { splitApiVersion } from '#k8s/admission';
import type { CompiledPolicy } from '#targets';
import { isCrd, type Fixture } from '#analysis/fixtures';
import { CRD_TYPE, guessPlural, isApiObject, isNamespace, type ApiObject } from '../objects.js';

export interface NeededCrds {
  /** Those among the fixtures; of several with one name, the last. */
  readonly given: readonly ApiObject[];
  /** Made up for the kinds that policies and fixtures name, and give no CRD for. */
  readonly standIns: readonly ApiObject[];
  readonly catalogue: Catalogue;
}

const FREE_FORM = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const SCALE = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };

export function definitionsFor(policies: readonly CompiledPolicy[], fixtures: readonly Fixture[]): NeededCrds {
  const documents = new Set(fixtures.flatMap(({ cluster, ownCluster }) => [cluster, ownCluster]));
  const objects = [...documents].flatMap((list) => list.map(({ value }) => value)).filter(isApiObject);
  const given = [...new Map(objects.filter(isCrd).map((crd) => [crd.metadata.name, crd])).values()];
  const known = new Catalogue(given);

  const declared = policies.flatMap(({ definition: { resources, params } }) => [
    ...resources.filter(isResource),
    ...(params ? [params] : []),
  ]);
  const named = [...declared, ...fixtures.map(resourceOfRequest)];
  const isNamed = ({ group, kind }: ResourceSpec): boolean =>
    [...known.resources, ...named].some((other) => other.group === group && other.kind === kind);
  const missing = [...named, ...objects.map(resourceOfObject).filter((spec) => !isNamed(spec))].filter(
    ({ group, plural }) => !known.resources.some((other) => other.group === group && other.plural === plural),
  );
  const names = new Set(missing.map(crdNameOf));
  const standIns = [...names].flatMap((name) => standIn(missing.filter((spec) => crdNameOf(spec) === name)));
  return { given, standIns, catalogue: new Catalogue([...given, ...standIns]) };
}

const crdNameOf = ({ plural, group }: ResourceSpec): string => `${plural}.${group}`;

function resourceOfRequest({ request }: Fixture): ResourceSpec {
  const { resource, kind, namespace, subResource, object, oldObject } = request;
  const scope = namespace && !isNamespace(object ?? oldObject ?? {}) ? 'Namespaced' : 'Cluster';
  return {
    ...resource,
    group: resource.group ?? '',
    plural: resource.resource,
    kind: kind.kind,
    scope,
    subresource: subResource,
  };
}

function resourceOfObject({ apiVersion, kind, metadata }: ApiObject): ResourceSpec {
  return {
    ...splitApiVersion(apiVersion),
    kind,
    plural: guessPlural(kind),
    scope: metadata.namespace ? 'Namespaced' : 'Cluster',
  };
}

/** `specs` are the mentions of one resource, in any of its versions and subresources. */
function standIn(specs: readonly ResourceSpec[]): ApiObject[] {
  const whole = specs.filter(({ subresource }) => subresource !== 'scale');
  if (whole[0] === undefined) return [];
  const { group, kind, plural, scope } = whole[0];
  const has = (name: string): boolean => specs.some(({ subresource }) => subresource === name);
  const versions = [...new Set(specs.map(({ version }) => version))].map((name, at) => ({
    name,
    served: true,
    storage: at === 0,
    schema: { openAPIV3Schema: (whole.find((spec) => spec.version === name)?.schema ?? FREE_FORM) as JsonObject },
    subresources: { ...(has('status') && { status: {} }), ...(has('scale') && { scale: SCALE }) },
  }));
  // The server asks for this annotation in the groups that are kept for Kubernetes.
  const metadata = {
    name: crdNameOf(whole[0]),
    annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' },
  };
  return [{ ...CRD_TYPE, metadata, spec: { group, scope, names: { kind, plural }, versions } }];
}
