import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, ownValue, valueAt, type Json, type JsonObject } from '#base';
import type { Catalogue, ServedResource } from '#k8s/schema';
import { isCrd } from '#analysis/fixtures';
import { resourcePath, type ClusterRequest, type Connection } from '../connection/index.js';
import { describeObject, isNamespace, withMetadata, type ApiObject } from '../objects.js';
import { creationBody, withIdentityOf } from './bodies.js';
import { refusalOf, Unsendable } from './unsendable.js';

const CRD_PATIENCE_MS = 30_000;
const AT_ONCE = { gracePeriodSeconds: 0, propagationPolicy: 'Background' };

/** Reads and writes single objects. What the server refuses makes the fixture at hand unsendable. */
export class ObjectWriter {
  constructor(
    readonly connection: Connection,
    readonly catalogue: Catalogue,
    readonly isThrowaway: boolean,
  ) {}

  /** As kubectl would place it: in `default` if it needs a namespace, and in none if it cannot have one. */
  placed(object: ApiObject): ApiObject {
    const namespace =
      this.resourceOf(object).scope === 'Namespaced' ? object.metadata.namespace || 'default' : undefined;
    return namespace === object.metadata.namespace ? object : withMetadata(object, { namespace });
  }

  async read(object: ApiObject, subresource?: string): Promise<ApiObject | undefined> {
    const response = await this.connection.request({ path: this.pathOf(object, subresource) });
    if (response.ok || response.status === 404) return response.ok ? (response.body as ApiObject) : undefined;
    throw new Unsendable(`${describe(object)} cannot be read: ${refusalOf(response)}`);
  }

  /** The first step of storing an object; `complete` is the second. */
  create(object: ApiObject): Promise<ApiObject> {
    const path = resourcePath(this.resourceOf(object), { namespace: object.metadata.namespace });
    return this.write(object, { method: 'POST', path, body: creationBody(storable(object)) });
  }

  /** Adds what a new object cannot have: ephemeral containers and a status. A CRD is waited for until it is served. */
  async complete(object: ApiObject, created: ApiObject): Promise<void> {
    if (isCrd(object)) return this.awaitEstablished(object);
    let stored = created;
    const containers = isPod(object) ? ownValue(object['spec'], 'ephemeralContainers') : undefined;
    if (containers)
      stored = await this.replace(withSpec(stored, 'ephemeralContainers', containers), 'ephemeralcontainers');
    const { status } = object;
    const isSeparate = this.catalogue
      .subresourcesOf(this.resourceOf(object))
      .some((each) => each.subresource === 'status');
    if (isSeparate && !isNamespace(object) && isJsonObject(status) && !isDeepStrictEqual(status, stored['status'])) {
      await this.replace({ ...stored, status }, 'status');
    }
  }

  replace(object: ApiObject, subresource?: string, parent = object): Promise<ApiObject> {
    return this.write(parent, { method: 'PUT', path: this.pathOf(parent, subresource), body: object });
  }

  /** Makes `stored` into `object` without deleting it, and so without deleting what it holds. */
  update(object: ApiObject, stored: ApiObject): Promise<ApiObject> {
    return this.replace(withIdentityOf(storable(object), stored));
  }

  /** Starts a deletion, which finalizers then hold up. */
  async delete(object: ApiObject): Promise<void> {
    const response = await this.connection.request({ method: 'DELETE', path: this.pathOf(object), body: AT_ONCE });
    if (response.ok || response.status === 404 || response.status === 409) return;
    throw new Unsendable(`${describe(object)} cannot be deleted: ${refusalOf(response)}`);
  }

  /** Deletes past finalizers. Only where controllers run are they left to empty a Namespace or a CRD. */
  async remove(object: ApiObject): Promise<void> {
    await this.delete(object);
    let rest = await this.read(object);
    if (rest?.metadata['finalizers'] && !isCrd(object))
      rest = await this.replace(withMetadata(rest, { finalizers: [] }));
    if (rest && isNamespace(object) && this.isThrowaway)
      await this.replace({ ...rest, spec: { finalizers: [] } }, 'finalize');
    if (rest && isCrd(object)) await this.until(object, 'was not deleted', (stored) => stored === undefined);
  }

  private awaitEstablished(crd: ApiObject): Promise<void> {
    return this.until(crd, 'was not established', (stored) => {
      const conditions = (valueAt(stored, ['status', 'conditions']) ?? []) as JsonObject[];
      return conditions.some(({ type, status }) => type === 'Established' && status === 'True');
    });
  }

  private async until(object: ApiObject, failure: string, holds: (stored?: ApiObject) => boolean): Promise<void> {
    for (const deadline = Date.now() + CRD_PATIENCE_MS; !holds(await this.read(object)); await sleep(20)) {
      if (Date.now() > deadline) throw new Unsendable(`${describe(object)} ${failure} in ${CRD_PATIENCE_MS / 1000} s`);
    }
  }

  private async write(object: ApiObject, request: ClusterRequest): Promise<ApiObject> {
    const response = await this.connection.request(request);
    if (!response.ok) throw new Unsendable(`${describe(object)} cannot be stored: ${refusalOf(response)}`);
    return response.body as ApiObject;
  }

  private pathOf(object: ApiObject, subresource?: string): string {
    const { namespace, name } = object.metadata;
    return resourcePath(this.resourceOf(object), { namespace, name, subresource });
  }

  private resourceOf({ apiVersion, kind }: ApiObject): ServedResource {
    const resource = this.catalogue.byKind(apiVersion, kind);
    if (resource === undefined || resource.subresource)
      throw new Unsendable(`no resource stores the kind ${kind} of ${apiVersion}`);
    return resource;
  }
}

const describe = ({ kind, metadata }: ApiObject): string => describeObject(kind, metadata);
const isPod = ({ apiVersion, kind }: ApiObject): boolean => apiVersion === 'v1' && kind === 'Pod';

function withSpec(object: ApiObject, key: string, value: Json): ApiObject {
  return isJsonObject(object['spec']) ? { ...object, spec: { ...object['spec'], [key]: value } } : object;
}

/** A Pod gets its ephemeral containers later, and no CRD's conversion webhook runs here. */
function storable(object: ApiObject): ApiObject {
  if (isPod(object)) return withSpec(object, 'ephemeralContainers', null);
  return isCrd(object) ? withSpec(object, 'conversion', null) : object;
}
