import { ownValue, type Json, type JsonObject } from '#base';
import { joinApiVersion } from '#k8s/admission';
import type { Connection } from './connection.js';
import { ClusterError } from './error.js';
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

/** The resources of each group version, in the server's order of preference. One that did not answer has none. */
type ResourceLists = Map<string, readonly ListedResource[] | undefined>;

const AT_ONCE = 8;

/** Asks for the aggregated form, which the server gives from its own cache, and accepts the old form in its place. */
const AGGREGATED = [
  ...['v2', 'v2beta1'].map((v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`),
  'application/json',
].join(',');

/** What the server serves. An API group that hangs or fails is named in `unavailable`, and stops nothing. */
export async function discover(connection: Connection): Promise<Discovery> {
  const lists: ResourceLists = new Map();
  const groups = await connection.expect({ path: '/apis', accept: AGGREGATED });
  const core = isAggregated(groups) ? await connection.expect({ path: '/api', accept: AGGREGATED }) : {};
  if (isAggregated(core)) addAggregated(lists, core);
  else lists.set('v1', listedIn(await connection.expect({ path: apiPath('v1') })));
  if (isAggregated(groups)) addAggregated(lists, groups);
  else await addOneByOne(lists, listOf(groups, 'groups').flatMap(versionsOf), connection);

  const apiVersions = [...lists.keys()];
  const seen = new Set<string>();
  const resources = apiVersions
    .flatMap((apiVersion) => resourcesOf(apiVersion, lists.get(apiVersion) ?? []))
    .map((resource) => {
      const key = `${resource.plural}.${resource.group}`;
      const preferred = !seen.has(key);
      seen.add(key);
      return { ...resource, preferred };
    });
  return { resources, unavailable: apiVersions.filter((apiVersion) => !lists.get(apiVersion)) };
}

function isAggregated(answer: JsonObject): boolean {
  return answer['kind'] === 'APIGroupDiscoveryList';
}

function addAggregated(lists: ResourceLists, answer: JsonObject): void {
  for (const item of listOf(answer, 'items')) {
    const group = textOf(ownValue(item, 'metadata'), 'name') ?? '';
    for (const each of listOf(item, 'versions')) {
      // A stale version's own server does not answer, so what is listed for it may be old or incomplete.
      const listed = textOf(each, 'freshness') === 'Stale' ? undefined : listOf(each, 'resources').flatMap(inOldForm);
      lists.set(joinApiVersion({ group, version: textOf(each, 'version') ?? '' }), listed);
    }
  }
}

/** The old form lists each subresource by itself, as `pods/exec`. */
function inOldForm(aggregated: Json): ListedResource[] {
  const resource = {
    name: textOf(aggregated, 'resource') ?? '',
    kind: textOf(ownValue(aggregated, 'responseKind'), 'kind') ?? '',
    singularName: textOf(aggregated, 'singularResource'),
    shortNames: listOf(aggregated, 'shortNames') as string[],
    namespaced: textOf(aggregated, 'scope') === 'Namespaced',
    verbs: listOf(aggregated, 'verbs') as string[],
  };
  const subresources = listOf(aggregated, 'subresources').map((each) => textOf(each, 'subresource'));
  // One with no kind is only there to hold its subresources.
  return resource.kind
    ? [resource, ...subresources.map((name) => ({ ...resource, name: `${resource.name}/${name}` }))]
    : [];
}

/** The old form takes a request for each group version, which the server may pass on to another that is down. */
async function addOneByOne(
  lists: ResourceLists,
  apiVersions: readonly string[],
  connection: Connection,
): Promise<void> {
  for (const apiVersion of apiVersions) lists.set(apiVersion, undefined);
  const queue = apiVersions.values();
  const work = async (): Promise<void> => {
    for (const apiVersion of queue) {
      try {
        lists.set(apiVersion, listedIn(await connection.expect({ path: apiPath(apiVersion), isImpatient: true })));
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

function listedIn(answer: JsonObject): ListedResource[] {
  return listOf(answer, 'resources') as unknown as ListedResource[];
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
