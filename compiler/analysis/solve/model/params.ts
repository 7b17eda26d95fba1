/** The param objects that the cluster may hold: one unknown object for each different way in which bindings seek them. */
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '#base';
import type { AnyPolicyManifest, ParamRef } from '#k8s/api';
import { splitApiVersion } from '#k8s/admission';
import { isDouble, isInt, numberOf } from '#cel';
import { areEqual } from '../cel/collections.js';
import type { Footprint } from '../cel/usage.js';
import { isDefined, listValue, NULL_VALUE, only, record, scalar, text, type SymbolicValue } from '../cel/value.js';
import { ite } from '../logic/arithmetic.js';
import { and, implies, not, or, some } from '../logic/boolean.js';
import type { Model } from '../logic/satisfy.js';
import { constant, FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { is } from '../text/terms.js';
import { decode } from './decode.js';
import { freeFormCrd } from './examples.js';
import { input, type Given } from './input.js';
import { selects } from './matching.js';
import { identityOf, member, type UnknownRequest } from './request.js';
import type { Setting, PolicyWithBindings } from './setting.js';

type ParamKind = NonNullable<AnyPolicyManifest['spec']['paramKind']>;

export interface SymbolicParam {
  /** Two params of one name are the same. */
  readonly name: string;
  readonly when: Term;
  readonly value: SymbolicValue;
}

const keyOf = ({ apiVersion, kind }: ParamKind): string => `${apiVersion} ${kind}`;

export class UnknownParams {
  private readonly pools = new Map<string, { readonly kind: ParamKind; readonly params: readonly SymbolicParam[] }>();
  private readonly undefinedKinds = new Map<string, { readonly kind: ParamKind; readonly isServed: Term }>();

  constructor(
    private readonly request: UnknownRequest,
    private readonly setting: Setting,
    private readonly footprint: Footprint,
  ) {}

  /** Whether the cluster serves the policy's kind of params. That is unknown where no CRD or object of it is given. */
  isServed({ manifest }: PolicyWithBindings): Term {
    const kind = manifest.spec.paramKind;
    if (!kind || this.setting.defined.byKind(kind.apiVersion, kind.kind) || this.hasGivenObjects(kind)) return TRUE;
    const { isProof, gaps, preferences } = this.footprint;
    if (
      this.setting.subjects.some(({ manifest: { spec } }) => !spec.paramKind || keyOf(spec.paramKind) !== keyOf(kind))
    )
      gaps.add(`the answer may depend on the CRD of \`${keyOf(kind)}\`; give it with \`--cluster\``);
    // The evaluator takes a kind that the TypeScript declares to be served, so it could not confirm the opposite.
    if (!isProof && this.scopeOf(kind)) return TRUE;
    const isServed = not(variable(`${keyOf(kind)} is not served`));
    preferences.push(isServed);
    this.undefinedKinds.set(keyOf(kind), { kind, isServed });
    return isServed;
  }

  /** The objects that a binding runs with, and when it cannot be used at all. */
  find(subject: PolicyWithBindings, ref: ParamRef | undefined): { params: SymbolicParam[]; fails: Term } {
    const kind = subject.manifest.spec.paramKind;
    if (!kind || !ref) return { params: [{ name: '', when: TRUE, value: NULL_VALUE }], fails: FALSE };
    const isNamespaced = this.isNamespaced(kind);
    const namespace = ref.namespace ? text(ref.namespace) : this.request.namespace;
    const isMisplaced = ite(isNamespaced, areEqual(namespace, text('')), constant(Boolean(ref.namespace)));
    const candidates = subject.params ? this.known(subject.params, kind) : this.pool(kind);
    const params = candidates.map((param) => {
      const metadata = member(param.value, 'metadata');
      const isThere = implies(isNamespaced, areEqual(member(metadata, 'namespace'), namespace));
      const isMeant = ref.name
        ? areEqual(member(metadata, 'name'), text(ref.name))
        : selects(ref.selector, param.value);
      return { ...param, when: and(param.when, isThere, isMeant, not(isMisplaced)) };
    });
    const isMissed = ref.parameterNotFoundAction === 'Deny' ? not(some(params.map(({ when }) => when))) : FALSE;
    return { params: params.filter(({ when }) => when !== FALSE), fails: or(isMisplaced, isMissed) };
  }

  decode(model: Model): JsonObject[] {
    const objects = [...this.pools]
      .filter(([key]) => model(this.undefinedKinds.get(key)?.isServed ?? TRUE))
      .flatMap(([, { params }]) => params.filter(({ when }) => model(when)))
      .map(({ value }) => decode(value, model) as JsonObject);
    const definitions = [...this.undefinedKinds.values()]
      .filter(({ kind, isServed }) => model(isServed) && !objects.some((object) => object['kind'] === kind.kind))
      .map(({ kind }) => definitionOf(kind, model(this.isNamespaced(kind)) === true));
    return [...objects, ...definitions];
  }

  private hasGivenObjects({ apiVersion, kind }: ParamKind): boolean {
    return this.givenObjects().some((object) => object['apiVersion'] === apiVersion && object['kind'] === kind);
  }

  private givenObjects(): JsonObject[] {
    return this.setting.subjects.flatMap(({ params }) => params ?? []);
  }

  private scopeOf({ apiVersion, kind }: ParamKind): string | undefined {
    const given = this.givenObjects();
    return (given.length > 0 ? this.setting.clusterWith(given) : this.setting.cluster).scopeOf(apiVersion, kind);
  }

  /** Where nothing gives a kind's scope, a proof allows for both, and a search takes the one that its use suggests. */
  private isNamespaced(kind: ParamKind): Term {
    const scope = this.scopeOf(kind);
    if (scope) return constant(scope === 'Namespaced');
    if (this.footprint.isProof) return variable(`${keyOf(kind)} is namespaced`);
    return constant(this.refsTo(kind).some(({ namespace }) => namespace));
  }

  private refsTo(kind: ParamKind): ParamRef[] {
    return this.setting.subjects
      .filter(({ manifest: { spec } }) => spec.paramKind && keyOf(spec.paramKind) === keyOf(kind))
      .flatMap(({ bindings }) => bindings.flatMap(({ spec }) => spec.paramRef ?? []));
  }

  private known(objects: readonly JsonObject[], { apiVersion, kind }: ParamKind): SymbolicParam[] {
    return this.setting
      .clusterWith(objects)
      .objectsOf(apiVersion, kind)
      .map((object) => ({ name: stringifyJson(object), when: TRUE, value: constantValue(object) }));
  }

  private pool(kind: ParamKind): readonly SymbolicParam[] {
    let pool = this.pools.get(keyOf(kind));
    if (pool === undefined) {
      const places = this.refsTo(kind).map(
        (ref) => [JSON.stringify([ref.name, ref.namespace, ref.selector]), ref] as const,
      );
      const params = [...new Map(places).values()].map((ref, i) => this.unknown(kind, ref, i));
      const hasSame = (a: SymbolicParam, b: SymbolicParam, field: string): Term => {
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

  private unknown(kind: ParamKind, ref: ParamRef, index: number): SymbolicParam {
    const name = `params ${keyOf(kind)} ${index}`;
    const objectName = ref.name ? constant(ref.name) : variable(`${name} name`, { example: `params-${index + 1}` });
    const namespace = ref.namespace ? text(ref.namespace) : this.request.namespace;
    const metadata = identityOf(objectName, only(this.isNamespaced(kind), namespace));
    const identity = { apiVersion: text(kind.apiVersion), kind: text(kind.kind), metadata };
    const given: Given = new Map<string, SymbolicValue | Given>(Object.entries(identity));
    const shape = this.setting.shapeOf(
      this.setting.cluster.catalogue.byKind(kind.apiVersion, kind.kind),
      this.footprint,
    );
    const exists = variable(`${name} exists`);
    this.footprint.assumptions.push(not(is(objectName, '')));
    this.footprint.preferences.unshift(exists);
    const hasPlace = implies(this.isNamespaced(kind), not(areEqual(namespace, text(''))));
    const value = input(shape, { path: [name], usage: this.footprint.root(keyOf(kind)), given });
    return { name, when: and(exists, hasPlace), value };
  }
}

function constantValue(json: Json): SymbolicValue {
  if (json === null) return NULL_VALUE;
  if (Array.isArray(json)) return listValue(json.map((item) => ({ when: TRUE, value: constantValue(item) })));
  if (isJsonObject(json))
    return record(Object.fromEntries(Object.entries(json).map(([k, v]) => [k, constantValue(v)])));
  return scalar(constant(isInt(json) ? BigInt(json) : isDouble(json) ? numberOf(json) : json));
}

/** With no object of a kind, only its definition shows that the cluster serves it. */
function definitionOf({ apiVersion, kind }: ParamKind, isNamespaced: boolean): JsonObject {
  const { group, version } = splitApiVersion(apiVersion);
  return freeFormCrd({ group, kind, plural: `${kind.toLowerCase()}s` }, [version], isNamespaced);
}
