import { documentOf, InputError, nearestName, type Diagnostic, type Document } from '#base';
import { apiVersionOf, type AnyPolicyManifest, type KubernetesVersion } from '#k8s/api';
import type { ServedResource } from '#k8s/schema';
import { joinApiVersion, RBAC_GROUP } from '#k8s/admission';
import { ClusterError, discover, listObjects, resourcePath } from '../connection/index.js';
import type { ApiResource, Connection } from '../connection/index.js';
import { isApiObject, withMetadata, type ApiObject } from '../objects.js';
import { wordsOf } from './inputs.js';
import { PLUGIN_SOURCES } from './plugins.js';
import { releaseOfServer } from '../connection/release.js';

/** Someone's cluster. Only GET requests are sent to it. */
export class LiveCluster {
  /** What could not be listed. Whatever was made of the rest is incomplete. */
  readonly gaps: Diagnostic[] = [];

  private constructor(
    private readonly connection: Connection,
    readonly resources: readonly ApiResource[],
    /** The group versions that did not answer. */
    readonly unavailable: readonly string[],
  ) {}

  static async open(connection: Connection): Promise<LiveCluster> {
    const { resources, unavailable } = await discover(connection);
    return new LiveCluster(connection, resources, unavailable);
  }

  release(warn?: (warning: Diagnostic) => void): Promise<KubernetesVersion | undefined> {
    return releaseOfServer(this.connection, warn);
  }

  get served(): ServedResource[] {
    return this.resources.map(servedOf);
  }

  /**
   * A resource that is forbidden, or whose own server is down, is noted among the gaps and gives nothing. The gap is
   * only a warning for a resource that no policy names itself.
   */
  async *list(
    resource: ApiResource,
    namespace?: string,
    severity: Diagnostic['severity'] = 'error',
  ): AsyncGenerator<ApiObject> {
    const path = resourcePath(resource, { namespace: resource.namespaced ? namespace : undefined });
    try {
      for await (const object of listObjects(this.connection, path)) if (isApiObject(object)) yield object;
    } catch (error) {
      if (!(error instanceof ClusterError) || ![403, 404, 405, 500, 503].includes(error.status ?? 0)) throw error;
      const [cause] = error.diagnostics;
      const message = `${fullName(resource)} could not be listed: ${error.message}`;
      if (this.gaps.every((gap) => gap.message !== message))
        this.gaps.push({ ...cause, id: 'unlisted', severity, message });
    }
  }

  /** What the policies read beside a request: Namespaces, their params, RBAC if they ask the authorizer, and what sets the fields that they read. */
  async surroundings(policies: readonly AnyPolicyManifest[], namespace?: string): Promise<Document[]> {
    const inputs = new Set(policies.flatMap((policy) => [...wordsOf(policy)]));
    const isParam = (resource: ApiResource): boolean =>
      policies.some(
        ({ spec: { paramKind } }) =>
          paramKind?.kind === resource.kind && paramKind.apiVersion === apiVersionOf(servedOf(resource)),
      );
    const isRbac = ({ group, preferred }: ApiResource): boolean =>
      inputs.has('authorizer') && group === RBAC_GROUP && preferred;
    const isNamespaces = ({ group, plural }: ApiResource): boolean => group === '' && plural === 'namespaces';

    const objects: ApiObject[] = [];
    for (const resource of this.resources.filter((each) => isParam(each) || isRbac(each) || isNamespaces(each))) {
      // Someone who may read one namespace often may not list them all.
      const one =
        isNamespaces(resource) &&
        namespace &&
        (await this.connection.request({ path: resourcePath(resource, { name: namespace }) }));
      if (one && isApiObject(one.body)) objects.push(one.body);
      else for await (const object of this.list(resource)) objects.push(object);
    }
    for (const { apiVersion, kind, fields } of PLUGIN_SOURCES) {
      const resource = this.resources.find((each) => each.kind === kind && joinApiVersion(each) === apiVersion);
      if (!resource || isParam(resource) || !fields.some((field) => inputs.has(field))) continue;
      for await (const object of this.list(resource, namespace, 'warning')) objects.push(object);
    }
    const span = { file: `context ${this.connection.context}` };
    return objects.map((object) => documentOf(withMetadata(object, { managedFields: undefined }), span));
  }

  /** Without its params a policy would seem to be misconfigured, which would be a verdict that the server does not give. */
  requireParamGroups(policies: readonly AnyPolicyManifest[]): void {
    const silent = this.unavailable.filter((each) => policies.some(({ spec }) => spec.paramKind?.apiVersion === each));
    if (silent.length === 0) return;
    throw new InputError({
      id: 'unlisted',
      message: `${silent.join(' and ')} did not answer, so the params there are unknown`,
    });
  }

  /** Nothing is found in a misspelt namespace, which must not pass for a clean audit. */
  async requireNamespace(name: string): Promise<void> {
    const { status } = await this.connection.request({ path: `/api/v1/namespaces/${encodeURIComponent(name)}` });
    if (status !== 404) return;
    const message = `there is no namespace \`${name}\` in context ${this.connection.context}`;
    throw new InputError({ id: 'unknown-namespace', message });
  }

  /** Undefined if there is no such object. That it may not be read is noted among the gaps. */
  async find(
    { group, version, plural }: Pick<ApiResource, 'group' | 'version' | 'plural'>,
    { name, namespace }: { name: string; namespace?: string },
  ): Promise<ApiObject | undefined> {
    const resource = this.resources.find(
      (each) => each.group === group && each.version === version && each.plural === plural,
    );
    if (resource === undefined) return undefined;
    const { status, body } = await this.connection.request({ path: resourcePath(resource, { namespace, name }) });
    if (status === 200 && isApiObject(body)) return body;
    const message = `${fullName(resource)} could not be read from the cluster (status ${status})`;
    if (status !== 404 && this.gaps.every((gap) => gap.message !== message))
      this.gaps.push({ id: 'unlisted', severity: 'warning', message });
    return undefined;
  }

  /** `reference` is as for kubectl: `deployment/web`, `deploy/web` or `deployments.apps/web`. */
  async get(
    reference: string,
    namespace = this.connection.namespace,
  ): Promise<{ object: ApiObject; resource: ServedResource }> {
    const [type = '', name] = reference.split('/');
    const namesOf = ({ plural, singular, shortNames, kind, group }: ApiResource): string[] =>
      [plural, singular, kind.toLowerCase(), ...shortNames].flatMap((each) => [each, `${each}.${group}`]);
    const resource = this.resources.find((each) => each.preferred && namesOf(each).includes(type.toLowerCase()));
    if (resource === undefined) {
      const nearest = nearestName(type, this.resources.flatMap(namesOf));
      const silent =
        this.unavailable.length > 0 ? `, unless in ${this.unavailable.join(' or ')}, which did not answer` : '';
      const message = `there is no file \`${reference}\`, and the cluster has no resource \`${type}\`${silent}`;
      throw new InputError({ id: 'unknown-resource', message, help: nearest && `did you mean \`${nearest}\`?` });
    }
    const path = resourcePath(resource, { namespace: resource.namespaced ? namespace : undefined, name });
    return { object: (await this.connection.expect({ path })) as ApiObject, resource: servedOf(resource) };
  }
}

export function servedOf({ group, version, kind, plural, namespaced }: ApiResource): ServedResource {
  return {
    group,
    version,
    kind,
    plural,
    scope: namespaced ? 'Namespaced' : 'Cluster',
    operations: ['CREATE', 'UPDATE', 'DELETE'],
  };
}

export function fullName({ plural, group }: ApiResource): string {
  return group ? `${plural}.${group}` : plural;
}
