import { apiVersionOf, type LabelSelector } from '#k8s/api';
import { builtinShapeNamed } from '#k8s/schema';
import { kindOf, ORDINARY_REQUEST_SHAPE, selectorOf } from '#k8s/admission';
import type { RequestKind } from '../request-kinds.js';
import type { ExpressionSite } from '../site.js';
import type { LintedPolicy } from '../linted-policy.js';
import { RequestPlace } from './place.js';
import type { KnownScalar } from './values.js';

/** What is known of a request before any question is asked. */
export interface RequestScenario {
  readonly request: RequestKind;
  readonly sites: readonly ExpressionSite[];
  readonly roots: ReadonlyMap<string, RequestPlace>;
  /** By a place's text. */
  readonly values: ReadonlyMap<string, KnownScalar | readonly KnownScalar[]>;
  /** Whether `object` equals `oldObject`, but for one field of `metadata`. */
  readonly isUnchanged: boolean;
  readonly abbreviations: Map<string, string>;
  presenceOf(place: RequestPlace): boolean | undefined;
}

/** Facts that a check adds to a scenario, such as who makes the request. */
export interface Circumstances {
  readonly values?: Readonly<Record<string, KnownScalar | readonly KnownScalar[]>>;
  /** Makes the request an update that changes this field of `metadata`, and nothing else. */
  readonly changesOnly?: 'finalizers' | 'ownerReferences';
  readonly presenceOf?: (place: RequestPlace) => boolean | undefined;
}

export function scenarioOf(
  linted: LintedPolicy,
  request: RequestKind,
  circumstances: Circumstances = {},
): RequestScenario {
  const { operation, served, shape, bindings } = request;
  const { changesOnly } = circumstances;
  const isUnchanged = changesOnly !== undefined;
  const oldObject = RequestPlace.root(isUnchanged ? 'object' : 'oldObject', shape);
  if (isUnchanged) oldObject.field('metadata').separate(changesOnly, `oldObject.metadata.${changesOnly}`);
  const mayLackParams = bindings.some(({ manifest }) => !manifest.spec.paramRef);
  const roots = new Map([
    ['object', RequestPlace.root('object', shape)],
    ['oldObject', oldObject],
    ['params', RequestPlace.root('params', linted.params.shape, mayLackParams)],
    ['request', RequestPlace.root('request', ORDINARY_REQUEST_SHAPE)],
    ['namespaceObject', RequestPlace.root('namespaceObject', builtinShapeNamed('Namespace'))],
  ]);

  const values = knownValues(request);
  for (const [text, value] of Object.entries(circumstances.values ?? {})) values.set(text, value);
  const isNamespaced = served.scope === 'Namespaced';
  const presence = new Map<string, boolean | undefined>([
    ['request.name', operation !== 'DELETE' || request.names !== undefined || served.kind === 'Namespace' || undefined],
    ['request.namespace', isNamespaced || served.kind === 'Namespace'],
    ['request.subResource', served.subresource !== undefined],
    ['request.requestSubResource', served.subresource !== undefined],
    ...['object', 'oldObject'].map((root) => [`${root}.metadata.namespace`, isNamespaced] as const),
  ]);
  const selectors = (name: 'objectSelector' | 'namespaceSelector'): string[] =>
    guaranteedLabels(
      linted.manifest.spec.matchConstraints[name],
      bindings.map(({ manifest }) => manifest.spec.matchResources?.[name]),
    );
  const [ofObject, ofNamespace] = [selectors('objectSelector'), selectors('namespaceSelector')];
  for (const [name, root] of roots) {
    if (name === 'params' || name === 'request') continue;
    const isNamespace = name === 'namespaceObject' || served.kind === 'Namespace';
    const keys = [...(isNamespace ? ofNamespace : []), ...(name === 'namespaceObject' ? [] : ofObject)];
    for (const label of keys.map((key) => root.field('metadata').field('labels').field(key))) {
      presence.set(label.text, true).set(label.parent!.text, true);
    }
  }
  return {
    request,
    sites: linted.sites,
    roots,
    values,
    isUnchanged,
    abbreviations: new Map(),
    presenceOf: (place) =>
      presence.get(place.text) ?? (values.has(place.text) || undefined) ?? circumstances.presenceOf?.(place),
  };
}

function knownValues({ operation, served, names }: RequestKind): Map<string, KnownScalar | readonly KnownScalar[]> {
  const values = new Map<string, KnownScalar | readonly KnownScalar[]>();
  const know = (text: string, value: string | undefined): void => {
    if (value?.includes('*') === false) values.set(text, value);
  };
  const { group, version, kind } = kindOf(served);
  know('request.operation', operation);
  know('request.subResource', served.subresource);
  know('request.kind.group', group);
  know('request.kind.version', version);
  know('request.kind.kind', kind);
  know('request.resource.group', served.group);
  know('request.resource.version', served.version);
  know('request.resource.resource', served.plural);
  for (const root of ['object', 'oldObject']) {
    know(`${root}.apiVersion`, apiVersionOf(served));
    know(`${root}.kind`, kind);
    know(`${root}.metadata.name`, names?.length === 1 ? names[0] : undefined);
  }
  if (operation !== 'UPDATE') values.set(operation === 'DELETE' ? 'object' : 'oldObject', null);
  if (served.scope === 'Cluster') values.set('namespaceObject', null);
  return values;
}

/** The labels that every matched object has, because the policy's selector or that of each binding requires them. */
function guaranteedLabels(
  policy: LabelSelector | undefined,
  bindings: readonly (LabelSelector | undefined)[],
): string[] {
  const [own = [], first = [], ...others] = [policy, ...bindings].map((selector) =>
    selectorOf(selector).flatMap(({ key, operator }) => (operator === 'In' || operator === 'Exists' ? key : [])),
  );
  return [...own, ...first.filter((key) => others.every((keys) => keys.includes(key)))];
}
