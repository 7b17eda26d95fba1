/** The param objects that the cluster may hold: one unknown object for each different way in which bindings seek them. */
import { splitApiVersion } from '../../../k8s/admission/group-version.js';
import type { ParamRef, PolicyManifest } from '../../../k8s/api/manifests.js';
import { isDouble, isInt, numberOf } from '../../../cel/runtime/value.js';
import { stringifyJson } from '../../../base/input/json.js';
import { crdOf } from '../../../k8s/schema/crd.js';
import { isJsonObject, type Json, type JsonObject } from '../../../base/json.js';
import { areEqual } from '../cel/collections.js';
import type { Footprint } from '../cel/usage.js';
import { ERROR, isDefined, listValue, NULL_VALUE, record, scalar, text, type Value } from '../cel/value.js';
import { and, not, or, some } from '../logic/boolean.js';
import type { Model } from '../logic/satisfy.js';
import { constant, FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { is } from '../text/terms.js';
import { decode } from './decode.js';
import { input, type Given } from './input.js';
import { selects } from './matching.js';
import { identityOf, member, type UnknownRequest } from './request.js';
import type { Setting, Subject } from './setting.js';

type ParamKind = NonNullable<PolicyManifest['spec']['paramKind']>;

export interface Param {
  /** Two params of one name are the same. */
  readonly name: string;
  readonly when: Term;
  readonly value: Value;
}

const keyOf = ({ apiVersion, kind }: ParamKind): string => `${apiVersion} ${kind}`;

export class UnknownParams {
  private readonly pools = new Map<string, { readonly kind: ParamKind; readonly params: readonly Param[] }>();

  constructor(
    private readonly request: UnknownRequest,
    private readonly setting: Setting,
    private readonly footprint: Footprint,
  ) {}

  /** The objects that a binding runs with, and when it cannot be used at all. */
  find(subject: Subject, ref: ParamRef | undefined): { params: Param[]; fails: Term } {
    const kind = subject.manifest.spec.paramKind;
    if (!kind || !ref) return { params: [{ name: '', when: TRUE, value: NULL_VALUE }], fails: FALSE };
    const isNamespaced = this.isNamespaced(kind);
    const namespace = ref.namespace ? text(ref.namespace) : this.request.namespace;
    const isMisplaced = isNamespaced ? areEqual(namespace, text('')) : constant(Boolean(ref.namespace));
    const candidates = subject.params ? this.known(subject.params, kind) : this.pool(kind);
    const params = candidates.map((param) => {
      const metadata = member(param.value, 'metadata');
      const isThere = isNamespaced ? areEqual(member(metadata, 'namespace'), namespace) : TRUE;
      const isMeant = ref.name
        ? areEqual(member(metadata, 'name'), text(ref.name))
        : selects(ref.selector, param.value);
      return { ...param, when: and(param.when, isThere, isMeant, not(isMisplaced)) };
    });
    const isMissed = ref.parameterNotFoundAction === 'Deny' ? not(some(params.map(({ when }) => when))) : FALSE;
    return { params: params.filter(({ when }) => when !== FALSE), fails: or(isMisplaced, isMissed) };
  }

  decode(model: Model): JsonObject[] {
    return [...this.pools.values()].flatMap(({ kind, params }) => {
      const objects = params.filter(({ when }) => model(when)).map(({ value }) => decode(value, model) as JsonObject);
      const isServed = objects.length > 0 || this.setting.cluster.scopeOf(kind.apiVersion, kind.kind);
      return isServed ? objects : [definitionOf(kind, this.isNamespaced(kind))];
    });
  }

  /** A kind that nothing defines has the scope that its use suggests. */
  private isNamespaced(kind: ParamKind): boolean {
    const known = this.setting.subjects.flatMap(({ params }) => params ?? []);
    const scope = this.setting.clusterWith(known).scopeOf(kind.apiVersion, kind.kind);
    return scope ? scope === 'Namespaced' : this.refsTo(kind).some(({ namespace }) => namespace);
  }

  private refsTo(kind: ParamKind): ParamRef[] {
    return this.setting.subjects
      .filter(({ manifest: { spec } }) => spec.paramKind && keyOf(spec.paramKind) === keyOf(kind))
      .flatMap(({ bindings }) => bindings.flatMap(({ spec }) => spec.paramRef ?? []));
  }

  private known(objects: readonly JsonObject[], { apiVersion, kind }: ParamKind): Param[] {
    return this.setting
      .clusterWith(objects)
      .objectsOf(apiVersion, kind)
      .map((object) => ({ name: stringifyJson(object), when: TRUE, value: constantValue(object) }));
  }

  private pool(kind: ParamKind): readonly Param[] {
    let pool = this.pools.get(keyOf(kind));
    if (pool === undefined) {
      const places = this.refsTo(kind).map(
        (ref) => [JSON.stringify([ref.name, ref.namespace, ref.selector]), ref] as const,
      );
      const params = [...new Map(places).values()].map((ref, i) => this.unknown(kind, ref, i));
      const hasSame = (a: Param, b: Param, field: string): Term => {
        const [x, y] = [member(a.value, 'metadata', field), member(b.value, 'metadata', field)];
        return or(not(isDefined(x)), areEqual(x, y));
      };
      const clashes = params.flatMap((a, i) =>
        params.slice(0, i).map((b) => and(a.when, b.when, hasSame(a, b, 'name'), hasSame(a, b, 'namespace'))),
      );
      this.footprint.assumptions.push(not(some(clashes)));
      this.pools.set(keyOf(kind), (pool = { kind, params }));
    }
    return pool.params;
  }

  private unknown(kind: ParamKind, ref: ParamRef, index: number): Param {
    const name = `params ${keyOf(kind)} ${index}`;
    const objectName = ref.name ? constant(ref.name) : variable(`${name} name`, { example: `params-${index + 1}` });
    const namespace = ref.namespace ? text(ref.namespace) : this.request.namespace;
    const metadata = identityOf(objectName, this.isNamespaced(kind) ? namespace : ERROR);
    const identity = { apiVersion: text(kind.apiVersion), kind: text(kind.kind), metadata };
    const given: Given = new Map<string, Value | Given>(Object.entries(identity));
    const shape = this.setting.shapeOf(this.setting.cluster.catalogue.byKind(kind.apiVersion, kind.kind));
    const exists = variable(`${name} exists`);
    this.footprint.assumptions.push(not(is(objectName, '')));
    this.footprint.preferences.unshift(exists);
    const hasPlace = this.isNamespaced(kind) ? not(areEqual(namespace, text(''))) : TRUE;
    const value = input(shape, { path: [name], usage: this.footprint.root(keyOf(kind)), given });
    return { name, when: and(exists, hasPlace), value };
  }
}

function constantValue(json: Json): Value {
  if (json === null) return NULL_VALUE;
  if (Array.isArray(json)) return listValue(json.map((item) => ({ when: TRUE, value: constantValue(item) })));
  if (isJsonObject(json))
    return record(Object.fromEntries(Object.entries(json).map(([k, v]) => [k, constantValue(v)])));
  return scalar(constant(isInt(json) ? BigInt(json) : isDouble(json) ? numberOf(json) : json));
}

/** With no object of a kind, only its definition shows that the cluster serves it. */
function definitionOf({ apiVersion, kind }: ParamKind, isNamespaced: boolean): JsonObject {
  const names = { ...splitApiVersion(apiVersion), kind, plural: `${kind.toLowerCase()}s` };
  const freeForm = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return crdOf({ ...names, scope: isNamespaced ? 'Namespaced' : 'Cluster' }, freeForm);
}
