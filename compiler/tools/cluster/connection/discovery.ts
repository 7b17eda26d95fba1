import type { Json } from '#base';
import { joinApiVersion } from '#k8s/admission';
import type { Connection } from './connection.js';
import { listOf, textOf } from './fields.js';

export interface ApiResource {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly subresources: readonly string[];
  /** True for one version of each resource: the first in the server's order of preference. */
  readonly preferred: boolean;
}

export interface Discovery {
  readonly resources: readonly ApiResource[];
  /** Group versions that did not answer, such as that of a metrics server that is down. */
  readonly unavailable: readonly string[];
}

interface ListedResource {
  readonly name: string;
  readonly kind: string;
  readonly singularName?: string;
  readonly shortNames?: readonly string[];
  readonly namespaced: boolean;
  readonly verbs?: readonly string[] | null;
}

const AT_ONCE = 8;

export async function discover(connection: Connection): Promise<Discovery> {
  const groups = listOf(await connection.expect({ path: '/apis' }), 'groups');
  const apiVersions = ['v1', ...groups.flatMap(versionsOf)];
  const lists = new Map<string, readonly ListedResource[]>();
  const queue = apiVersions.values();
  const work = async (): Promise<void> => {
    for (const apiVersion of queue) {
      const { ok, body } = await connection.request({ path: apiPath(apiVersion) });
      if (ok) lists.set(apiVersion, listOf(body, 'resources') as unknown as ListedResource[]);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  const seen = new Set<string>();
  const resources = apiVersions
    .flatMap((apiVersion) => resourcesOf(apiVersion, lists.get(apiVersion) ?? []))
    .map((resource) => {
      const key = `${resource.plural}.${resource.group}`;
      const preferred = !seen.has(key);
      seen.add(key);
      return { ...resource, preferred };
    });
  return { resources, unavailable: apiVersions.filter((apiVersion) => !lists.has(apiVersion)) };
}

export function resourcePath(
  { group, version, plural }: Pick<ApiResource, 'group' | 'version' | 'plural'>,
  { namespace, name, subresource }: { namespace?: string; name?: string; subresource?: string } = {},
): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource];
  const encoded = segments.flatMap((segment) => (segment ? encodeURIComponent(segment) : []));
  return [apiPath(joinApiVersion({ group, version })), ...encoded].join('/');
}

function apiPath(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** The server lists a group's versions in order of preference. */
function versionsOf(group: Json): string[] {
  return listOf(group, 'versions').flatMap((version) => textOf(version, 'groupVersion') ?? []);
}

function resourcesOf(apiVersion: string, listed: readonly ListedResource[]): Omit<ApiResource, 'preferred'>[] {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  const paths = listed.map(({ name }) => name.split('/'));
  return listed
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, singularName, shortNames = [], namespaced, verbs }) => ({
      group,
      version,
      kind,
      plural: name,
      singular: singularName || kind.toLowerCase(),
      shortNames,
      namespaced,
      verbs: verbs ?? [],
      subresources: paths.flatMap(([parent, subresource]) => (parent === name && subresource ? [subresource] : [])),
    }));
}
