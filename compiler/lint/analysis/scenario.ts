import { kindOf } from '../../admission/group-version.js';
import { selectorOf } from '../../admission/matching/selector.js';
import type { LabelSelector } from '../../api/manifests.js';
import { apiVersionOf } from '../../api/resource.js';
import { builtinShapeNamed } from '../../schema/builtin.js';
import type { Field, ObjectShape, Shape } from '../../schema/shape.js';
import type { RequestKind } from '../request-kinds.js';
import type { Site } from '../site.js';
import type { Subject } from '../subject.js';
import { Place } from './place.js';
import type { Scalar } from './values.js';

/** What is known of a request before any question is asked. */
export interface Scenario {
  readonly request: RequestKind;
  readonly sites: readonly Site[];
  readonly roots: ReadonlyMap<string, Place>;
  /** By a place's text. */
  readonly values: ReadonlyMap<string, Scalar | readonly Scalar[]>;
  /** Whether `object` is `oldObject`, less its last finalizer. */
  readonly isUnchanged: boolean;
  readonly abbreviations: Map<string, string>;
  presenceOf(place: Place): boolean | undefined;
}

export interface Circumstances {
  readonly values?: Readonly<Record<string, Scalar | readonly Scalar[]>>;
  readonly isUnchanged?: boolean;
  readonly presenceOf?: (place: Place) => boolean | undefined;
}

const TEXT: Shape = { kind: 'string' };
const TEXTS: Shape = { kind: 'list', items: TEXT };
const KIND = struct({ group: TEXT, version: TEXT, kind: TEXT });
const RESOURCE = struct({ group: TEXT, version: TEXT, resource: TEXT });
const REQUEST = struct(
  {
    operation: TEXT,
    kind: KIND,
    resource: RESOURCE,
    requestKind: KIND,
    requestResource: RESOURCE,
    userInfo: struct({ username: TEXT, groups: TEXTS }, { uid: TEXT, extra: { kind: 'map', values: TEXTS } }),
    dryRun: { kind: 'bool' },
    options: { kind: 'any' },
  },
  { name: TEXT, namespace: TEXT, subResource: TEXT, requestSubResource: TEXT },
);

export function scenarioOf(subject: Subject, request: RequestKind, circumstances: Circumstances = {}): Scenario {
  const { operation, served, shape, bindings } = request;
  const { isUnchanged = false } = circumstances;
  const oldObject = Place.root(isUnchanged ? 'object' : 'oldObject', shape);
  if (isUnchanged) oldObject.field('metadata').separate('finalizers', 'oldObject.metadata.finalizers');
  const mayLackParams = bindings.some(({ manifest }) => !manifest.spec.paramRef);
  const roots = new Map([
    ['object', Place.root('object', shape)],
    ['oldObject', oldObject],
    ['params', Place.root('params', subject.params.shape, mayLackParams)],
    ['request', Place.root('request', REQUEST)],
    ['namespaceObject', Place.root('namespaceObject', builtinShapeNamed('Namespace'))],
  ]);

  const values = new Map([...knownValues(request), ...Object.entries(circumstances.values ?? {})]);
  const isNamespaced = served.scope === 'Namespaced';
  const presence = new Map<string, boolean | undefined>([
    ['request.name', operation !== 'DELETE' || request.names !== undefined || served.kind === 'Namespace' || undefined],
    ['request.namespace', isNamespaced || served.kind === 'Namespace'],
    ['request.subResource', served.subresource !== undefined],
    ['request.requestSubResource', served.subresource !== undefined],
    ...['object', 'oldObject'].map((root) => [`${root}.metadata.namespace`, isNamespaced] as const),
    ...[...values.keys()].map((text) => [text, true] as const),
  ]);
  const selectors = (name: 'objectSelector' | 'namespaceSelector'): string[] =>
    guaranteedLabels(
      subject.manifest.spec.matchConstraints[name],
      bindings.map(({ manifest }) => manifest.spec.matchResources?.[name]),
    );
  for (const [name, root] of roots) {
    if (name === 'params' || name === 'request') continue;
    const isNamespace = name === 'namespaceObject' || served.kind === 'Namespace';
    const keys = [
      ...(isNamespace ? selectors('namespaceSelector') : []),
      ...(name === 'namespaceObject' ? [] : selectors('objectSelector')),
    ];
    for (const label of keys.map((key) => root.field('metadata').field('labels').field(key))) {
      presence.set(label.text, true).set(label.parent!.text, true);
    }
  }
  return {
    request,
    sites: subject.sites,
    roots,
    values,
    isUnchanged,
    abbreviations: new Map(),
    presenceOf: (place) => presence.get(place.text) ?? circumstances.presenceOf?.(place),
  };
}

/** A `*` or an empty kind is a part that a wildcard leaves open. */
function knownValues({ operation, served, names }: RequestKind): [string, Scalar][] {
  const { group, version, plural, subresource, kind } = served;
  const attributes = { kind: kindOf(served), resource: { group, version, resource: plural } };
  const texts: Record<string, string | undefined> = {
    'request.operation': operation,
    'request.subResource': subresource,
  };
  for (const [name, parts] of Object.entries(attributes)) {
    for (const [part, value] of Object.entries(parts)) texts[`request.${name}.${part}`] = value as string;
  }
  const name = names?.length === 1 ? names[0] : undefined;
  for (const root of ['object', 'oldObject']) {
    Object.assign(texts, {
      [`${root}.apiVersion`]: apiVersionOf(served),
      [`${root}.kind`]: kind,
      [`${root}.metadata.name`]: name,
    });
  }
  const known = Object.entries(texts).filter((entry): entry is [string, string] => entry[1]?.includes('*') === false);
  const nulls = [
    operation === 'DELETE' && 'object',
    (operation === 'CREATE' || operation === 'CONNECT') && 'oldObject',
    served.scope === 'Cluster' && 'namespaceObject',
  ];
  return [...known, ...nulls.flatMap((root): [string, null][] => (root ? [[root, null]] : []))];
}

/** The labels that the policy's selector, or that of each binding, lets nothing lack. */
function guaranteedLabels(
  policy: LabelSelector | undefined,
  bindings: readonly (LabelSelector | undefined)[],
): string[] {
  const [own = [], first = [], ...others] = [policy, ...bindings].map((selector) =>
    selectorOf(selector).flatMap(({ key, operator }) => (operator === 'In' || operator === 'Exists' ? key : [])),
  );
  return [...own, ...first.filter((key) => others.every((keys) => keys.includes(key)))];
}

function struct(required: Record<string, Shape>, optional: Record<string, Shape> = {}): ObjectShape {
  const fields = Object.entries({ ...required, ...optional }).map(([name, shape]): [string, Field] => [
    name,
    { shape, required: name in required, nullable: false },
  ]);
  return { kind: 'object', fields: new Map(fields), open: false };
}
