import { BoundedCache, describeType, InputError, isJsonObject, valueAt, type Document, type JsonObject } from '#base';
import { DEFAULT_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import type { Authorize } from '#k8s/values';
import { Catalogue, withDefaults, type ServedResource } from '#k8s/schema';
import { convertObject } from './conversion.js';
import { locateProblem } from './field-diagnostics.js';
import { resourceOf, splitApiVersion } from './group-version.js';
import { RbacAuthorizer } from './rbac/authorizer.js';
import { builtinRbac, RBAC_FIELDS, RBAC_GROUP, type RbacObject } from './rbac/objects.js';
import { stringFields, structureProblems, type Structure } from './structure.js';

/** A Kubernetes object whose type and name have been checked. */
type StoredObject = JsonObject & {
  apiVersion: string;
  kind: string;
  metadata: JsonObject & { name: string; namespace?: string };
};

/** Audit annotations see a whole Namespace. All other expressions see it without `HIDDEN_METADATA`. */
interface NamespaceViews {
  readonly whole: JsonObject;
  readonly reduced: JsonObject;
}

const OBJECT_FIELDS: Readonly<Record<string, Structure>> = {
  ...stringFields('apiVersion', 'kind'),
  metadata: {
    fields: { ...stringFields('name', 'namespace'), labels: { map: 'string' }, annotations: { map: 'string' } },
    open: true,
  },
};
const ANY_OBJECT: Structure = { fields: OBJECT_FIELDS, open: true };
const RBAC_OBJECT: Structure = { fields: { ...OBJECT_FIELDS, ...RBAC_FIELDS } };

const HIDDEN_METADATA = ['ownerReferences', 'managedFields', 'selfLink'];

const builtinOnly: { catalogue?: Catalogue } = {};

/** What admission reads besides the request: Namespaces, params, RBAC and CRDs. Each is indexed on first use. */
export class Cluster {
  private byKind = new Map<string, StoredObject[]>();
  private readonly stored = new Map<string, readonly JsonObject[]>();
  private readonly namespaces = new BoundedCache<NamespaceViews>();
  private givenNamespaces?: ReadonlyMap<string, StoredObject>;
  /** The cluster without the kinds that `serving` added. */
  base: Cluster = this;
  private served?: Catalogue;
  private rbac?: RbacAuthorizer;
  private readonly viewsByList = new WeakMap<readonly ServedResource[], Cluster>();
  private readonly viewsByContent = new Map<string, Cluster>();

  /**
   * An object replaces an earlier one of the same name.
   * `declared` are resources that are taken to be served although no CRD is given, such as a policy's `params`.
   */
  constructor(
    objects: readonly Document[] = [],
    readonly kubernetes: KubernetesVersion = DEFAULT_KUBERNETES,
    readonly declared: readonly ServedResource[] = [],
  ) {
    for (const object of objects.map(checkedObject)) {
      const key = groupKind(object.apiVersion, object.kind);
      if (this.byKind.get(key)?.push(object) === undefined) this.byKind.set(key, [object]);
    }
  }

  /** The same objects, in a cluster that also serves `declared`. Equal lists give the same cluster. */
  serving(declared: readonly ServedResource[]): Cluster {
    let view = this.viewsByList.get(declared);
    if (view) return view;
    const added = declared.filter((served) => !this.catalogue.byResource(resourceOf(served), served.subresource));
    const key = JSON.stringify(added);
    view = added.length === 0 ? this : this.viewsByContent.get(key);
    if (view === undefined) {
      view = new Cluster([], this.kubernetes, [...this.declared, ...added]);
      view.byKind = this.byKind;
      view.base = this.base;
      this.viewsByContent.set(key, view);
    }
    this.viewsByList.set(declared, view);
    return view;
  }

  get catalogue(): Catalogue {
    if (this.served) return this.served;
    const crds = this.given('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
    if (crds.length + this.declared.length === 0) return (this.served = builtinOnly.catalogue ??= new Catalogue());
    return (this.served = new Catalogue([...byName(crds).values()], this.declared));
  }

  readonly authorize: Authorize = (query) => {
    if (this.rbac === undefined) {
      const kinds = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];
      const given = kinds.flatMap((kind) => this.given(`${RBAC_GROUP}/v1`, kind)) as RbacObject[];
      this.rbac = new RbacAuthorizer([...builtinRbac(this.kubernetes), ...given]);
    }
    return this.rbac.authorize(query);
  };

  hasNamespace(name: string): boolean {
    return this.givenNamespace(name) !== undefined;
  }

  /** A Namespace that was not given is taken to exist, with no label but its name. */
  namespace(name: string): JsonObject {
    return this.namespaceViews(name).whole;
  }

  namespaceViews(name: string): NamespaceViews {
    return this.namespaces.get(name, () => {
      const given = this.givenNamespace(name) ?? { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
      const { metadata, spec = {}, status = {} } = this.asStored(given);
      const visible = Object.entries(metadata as JsonObject).filter(([key]) => !HIDDEN_METADATA.includes(key));
      return {
        whole: { metadata: metadata!, spec, status },
        reduced: { metadata: Object.fromEntries(visible), spec, status },
      };
    });
  }

  /** Undefined if the kind is not served. If no CRD is given but objects of the kind are, they show its scope. */
  scopeOf(apiVersion: string, kind: string): ServedResource['scope'] | undefined {
    const served = this.catalogue.byKind(apiVersion, kind);
    if (served) return served.scope;
    const objects = this.given(apiVersion, kind);
    if (!objects.some((object) => object.apiVersion === apiVersion)) return undefined;
    return objects.some(({ metadata }) => metadata.namespace) ? 'Namespaced' : 'Cluster';
  }

  /** The objects of a kind as the server would give them in that version, in order of namespace and name. */
  objectsOf(apiVersion: string, kind: string): readonly JsonObject[] {
    const key = `${apiVersion} ${kind}`;
    let objects = this.stored.get(key);
    if (objects === undefined) {
      const isNamespaced = this.scopeOf(apiVersion, kind) === 'Namespaced';
      const placed = this.given(apiVersion, kind).map((object) => inNamespace(object, isNamespaced));
      objects = [...byName(placed)]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([, object]) => convertObject(this.asStored(object), kind, object.apiVersion, apiVersion));
      this.stored.set(key, objects);
    }
    return objects;
  }

  private given(apiVersion: string, kind: string): readonly StoredObject[] {
    return this.byKind.get(groupKind(apiVersion, kind)) ?? [];
  }

  private givenNamespace(name: string): StoredObject | undefined {
    this.givenNamespaces ??= byName(this.given('v1', 'Namespace').map((object) => inNamespace(object, false)));
    return this.givenNamespaces.get(`/${name}`);
  }

  private asStored(object: StoredObject): JsonObject {
    try {
      return withDefaults(object, { catalogue: this.catalogue, kubernetes: this.kubernetes, stored: true });
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      const message = `${object.kind} ${object.metadata.name} is nested too deeply for its defaults to be applied`;
      throw new InputError({ id: 'too-deep', message });
    }
  }
}

function groupKind(apiVersion: string, kind: string): string {
  return `${kind}.${splitApiVersion(apiVersion).group}`;
}

function byName(objects: readonly StoredObject[]): Map<string, StoredObject> {
  return new Map(objects.map((object) => [`${object.metadata.namespace ?? ''}/${object.metadata.name}`, object]));
}

/** kubectl puts a namespaced object in `default`, and the server drops the namespace of any other. */
function inNamespace(object: StoredObject, isNamespaced: boolean): StoredObject {
  const { namespace, ...metadata } = object.metadata;
  const placed = { ...metadata, ...(isNamespaced && { namespace: namespace || 'default' }) };
  return { ...object, metadata: placed };
}

function checkedObject(document: Document): StoredObject {
  const { value } = document;
  const id = 'bad-cluster-object';
  if (!isJsonObject(value)) {
    const message = `a Kubernetes object is needed, but this is ${describeType(value)}`;
    throw new InputError({ id, message, span: document.span() });
  }
  const isRbac = typeof value['apiVersion'] === 'string' && value['apiVersion'].startsWith(`${RBAC_GROUP}/`);
  const problems = structureProblems(value, isRbac ? RBAC_OBJECT : ANY_OBJECT);
  const required = [
    ['apiVersion'],
    ['kind'],
    ['metadata', 'name'],
    ...(isRbac && value['subjects'] ? [['roleRef', 'name']] : []),
  ];
  const missing = required.find((path) => !valueAt(value, path));
  if (missing && problems.length === 0) problems.push({ path: missing, message: 'is required' });
  if (problems.length === 0) return value as StoredObject;
  const context = { id, subject: 'cluster object', span: document.span.bind(document) } as const;
  throw new InputError(problems.map((problem) => locateProblem(problem, context)));
}
