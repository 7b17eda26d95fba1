/** An unknown request of one route, as CEL sees it, and the way back to an AdmissionRequest. */
import type { JsonObject } from '#base';
import type { Request } from '#k8s/api';
import { builtinShapeNamed, type Field, type ServedResource, type Shape } from '#k8s/schema';
import { kindOf, type AdmissionRequest } from '#k8s/admission';
import { isEmpty } from '../cel/collections.js';
import type { Footprint } from '../cel/usage.js';
import {
  choose,
  eachCase,
  ERROR,
  isDefined,
  NULL_VALUE,
  only,
  record,
  scalar,
  text,
  type SymbolicValue,
} from '../cel/value.js';
import { and, every, implies, not, some } from '../logic/boolean.js';
import type { Model } from '../logic/satisfy.js';
import { constant, FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { concat, is, isIn } from '../text/terms.js';
import { decode } from './decode.js';
import { dnsLabels } from './examples.js';
import { input, InputMap, textVariable, type Given } from './input.js';
import { isBuiltinGroup, type Endpoint, type RequestRoute } from './routes.js';
import type { Setting } from './setting.js';

/** The request in one version of its resource. */
export interface RequestView extends Endpoint {
  readonly name: string;
  /** Whether the cluster serves this version. That is unknown for a kind with no CRD. */
  readonly isServed: Term;
  readonly kind: SymbolicValue;
  readonly object: SymbolicValue;
  readonly oldObject: SymbolicValue;
}

const NAME_LABEL = 'kubernetes.io/metadata.name';
const STRINGS: Shape = { kind: 'list', items: { kind: 'string' } };

export function member(value: SymbolicValue, ...path: string[]): SymbolicValue {
  return path.reduce((outer, name) => eachCase([outer], (f) => (f.kind === 'map' ? f.map.get(name) : ERROR)), value);
}

/** The server leaves out a text that is empty. */
const unlessEmpty = (term: Term): SymbolicValue => only(not(is(term, '')), scalar(term));

export function identityOf(name: Term, namespace: SymbolicValue): Map<string, SymbolicValue | Given> {
  return new Map<string, SymbolicValue | Given>(Object.entries({ name: scalar(name), namespace }));
}

export class UnknownRequest {
  /** As it was asked for, and then in each equivalent version. */
  readonly views: readonly RequestView[];
  readonly isNamespaced: Term;
  readonly isOfNamespace: boolean;
  /** The request's own attributes. Each is empty where the request has none. */
  readonly name: SymbolicValue;
  readonly namespace: SymbolicValue;
  readonly username = textVariable(['username']);
  readonly userInfo: SymbolicValue;
  readonly namespaceObject: SymbolicValue;
  private readonly objectName = textVariable(['name']);
  private readonly namespaceName = textVariable(['namespace']);
  private readonly options: SymbolicValue;
  private readonly dryRun = scalar(variable('dryRun'));

  constructor(
    readonly route: RequestRoute,
    private readonly setting: Setting,
    private readonly footprint: Footprint,
  ) {
    const { served, operation } = route;
    const { objectName, namespaceName } = this;
    this.isOfNamespace = served?.group === '' && served.plural === 'namespaces';
    this.isNamespaced = served ? constant(served.scope === 'Namespaced') : not(variable('is cluster-scoped'));
    const isOfCollection = operation === 'DELETE' && !this.isOfNamespace ? variable('deletes a collection') : FALSE;
    this.name = choose(isOfCollection, text(''), scalar(objectName));
    this.namespace = this.isOfNamespace
      ? choose(variable('is in its own namespace'), scalar(objectName), text(''))
      : choose(this.isNamespaced, scalar(namespaceName), text(''));
    footprint.assumptions.push(isIn(namespaceName, dnsLabels()), not(is(objectName, '')), not(is(this.username, '')));
    if (this.isOfNamespace) footprint.assumptions.push(isIn(objectName, dnsLabels()));
    footprint.preferences.push(not(isOfCollection), not(variable('dryRun')));

    const optionally = (name: string, shape: Shape): SymbolicValue =>
      only(variable(`has ${name}`), this.input(name, shape));
    this.userInfo = record({
      username: scalar(this.username),
      uid: optionally('uid', { kind: 'string' }),
      groups: optionally('groups', STRINGS),
      extra: optionally('extra', { kind: 'map', values: STRINGS }),
    });
    this.options = choose(
      variable('has options'),
      this.input('options', { kind: 'map', values: { kind: 'any' } }),
      NULL_VALUE,
    );
    const given = new Map([['metadata', namespaceIdentity(namespaceName)]]);
    this.namespaceObject = choose(
      this.isNamespaced,
      this.input('namespaceObject', namespaceShape(), given),
      NULL_VALUE,
    );
    this.views = served ? [served, ...route.equivalents].map((version) => this.knownView(version)) : this.otherViews();
  }

  /** The variable `request`. A match condition sees the resource that was asked for beside the kind that matched. */
  variable(view: RequestView, isCondition: boolean): SymbolicValue {
    const asked = this.views[0]!;
    const present = (value: SymbolicValue): SymbolicValue =>
      eachCase([value], (form) => ('term' in form ? unlessEmpty(form.term) : ERROR));
    return record({
      uid: text(''),
      kind: view.kind,
      resource: resourceValue(isCondition ? asked : view),
      subResource: unlessEmpty(asked.subresource),
      requestKind: asked.kind,
      requestResource: resourceValue(asked),
      requestSubResource: unlessEmpty(asked.subresource),
      name: present(this.name),
      namespace: present(this.namespace),
      operation: text(this.route.operation),
      userInfo: this.userInfo,
      object: NULL_VALUE,
      oldObject: NULL_VALUE,
      dryRun: this.dryRun,
      options: this.options,
    } satisfies Record<keyof Request | 'uid' | 'object' | 'oldObject', SymbolicValue>);
  }

  /** Call it once all is encoded. The server leaves out what is empty, and a plain namespace needs no manifest. */
  finish(): void {
    const { assumptions, preferences } = this.footprint;
    for (const groups of member(this.userInfo, 'groups')) {
      if (groups.kind !== 'list') continue;
      assumptions.push(implies(groups.when, not(isEmpty(groups.list.items('read')))));
    }
    for (const labels of member(this.namespaceObject, 'metadata', 'labels')) {
      if (labels.kind !== 'map' || !(labels.map instanceof InputMap)) continue;
      const present = [
        ...[...labels.map.members.values()].map(isDefined),
        ...(labels.map.slots ?? []).map((s) => s.when),
      ];
      preferences.push(every(present.map(not)));
    }
  }

  decode(model: Model): AdmissionRequest {
    const view = this.views[0]!;
    const request = decode(this.variable(view, false), model) as JsonObject;
    const [object, oldObject] = [decode(view.object, model), decode(view.oldObject, model)];
    return { ...request, uid: 'counterexample', object, oldObject } as unknown as AdmissionRequest;
  }

  /** The Namespace that the request lies in, as a manifest. */
  decodeNamespace(model: Model): JsonObject[] {
    const namespace = decode(this.namespaceObject, model) as JsonObject | null;
    return namespace ? [{ apiVersion: 'v1', kind: 'Namespace', ...namespace }] : [];
  }

  /** The versions besides the request's own that the cluster has to serve, where no CRD says so. */
  decodeVersions(model: Model): string[] {
    const others = this.route.served ? [] : this.views.slice(1);
    return others.filter(({ isServed }) => model(isServed)).map(({ version }) => model(version) as string);
  }

  private input(name: string, shape: Shape, given?: Given, usage = name): SymbolicValue {
    return input(shape, { path: [name], usage: this.footprint.root(usage), given });
  }

  private knownView(served: ServedResource): RequestView {
    const { group, version, kind } = kindOf(served);
    const [asked, shape] = [this.route.served!, this.setting.shapeOf(served, this.footprint)];
    // What an object becomes in another version is left unknown. A search takes a custom resource to keep its fields.
    const keepsFields = this.footprint.isProof
      ? this.setting.convertsUnchanged(asked, served)
      : served.schema || !this.setting.isDefined(served);
    const name = served === asked || keepsFields ? '' : ` as ${group}/${version}`;
    const [apiGroup, apiVersion, resource, subresource] = [
      served.group,
      served.version,
      served.plural,
      served.subresource,
    ];
    const endpoint = {
      ...{ group: constant(apiGroup), version: constant(apiVersion) },
      ...{ resource: constant(resource), subresource: constant(subresource ?? '') },
    };
    return this.view(
      name,
      endpoint,
      [constant(group), constant(version), constant(kind)],
      name ? shape : this.setting.shapeOf(asked, this.footprint),
    );
  }

  private otherViews(): RequestView[] {
    const [group, version, resource, kind] = ['group', 'version', 'resource', 'kind'].map((name) =>
      textVariable([name]),
    ) as [Term, Term, Term, Term];
    const endpoint = { group, version, resource, subresource: variable('subresource', { example: '' }) };
    const isName = (term: Term): Term => isIn(term, dnsLabels());
    const hasNoSubresource = is(endpoint.subresource, '');
    this.footprint.assumptions.push(
      and(this.route.isOther!(endpoint), isName(version), isName(resource), not(is(kind, '')), not(is(group, '*'))),
      some([hasNoSubresource, isName(endpoint.subresource)]),
    );
    this.footprint.preferences.unshift(hasNoSubresource, not(is(group, '')));
    const shape = this.setting.shapeOf(undefined, this.footprint);
    const others = (this.route.possibleVersions ?? []).map((other): RequestView => {
      const name = this.footprint.isProof ? ` as ${other}` : '';
      const isServed = and(variable(`also serves ${other}`), not(is(version, other)), not(isBuiltinGroup(group)));
      this.footprint.preferences.push(not(isServed));
      const converted = constant(other);
      return { ...this.view(name, { ...endpoint, version: converted }, [group, converted, kind], shape), isServed };
    });
    return [this.view('', endpoint, [group, version, kind], shape), ...others];
  }

  private view(
    name: string,
    endpoint: Endpoint,
    [group, version, kind]: readonly [Term, Term, Term],
    shape: Shape,
  ): RequestView {
    const apiVersion = choose(is(group, ''), scalar(version), scalar(concat([group, constant('/'), version])));
    const metadata = this.isOfNamespace
      ? namespaceIdentity(this.objectName)
      : identityOf(this.objectName, only(this.isNamespaced, scalar(this.namespaceName)));
    const given: Given = new Map<string, SymbolicValue | Given>(
      Object.entries({ apiVersion, kind: scalar(kind), metadata }),
    );
    const { operation } = this.route;
    const objectIf = (isThere: boolean, root: string): SymbolicValue =>
      isThere ? this.input(root + name, shape, given, `object${name}`) : NULL_VALUE;
    return {
      ...endpoint,
      name,
      isServed: TRUE,
      kind: record({ group: scalar(group), version: scalar(version), kind: scalar(kind) }),
      object: objectIf(operation !== 'DELETE', 'object'),
      oldObject: objectIf(operation === 'UPDATE' || operation === 'DELETE', 'oldObject'),
    };
  }
}

function resourceValue({ group, version, resource }: Endpoint): SymbolicValue {
  return record({ group: scalar(group), version: scalar(version), resource: scalar(resource) });
}

function namespaceIdentity(name: Term): Given {
  return identityOf(name, ERROR).set('labels', new Map([[NAME_LABEL, scalar(name)]]));
}

function namespaceShape(): Shape {
  const { fields } = builtinShapeNamed('Namespace')!;
  const part = (name: string): [string, Field] => [name, { ...fields.get(name)!, required: true }];
  return { kind: 'object', open: false, fields: new Map(['metadata', 'spec', 'status'].map(part)) };
}
