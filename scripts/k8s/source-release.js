/** A release as upstream's source describes it, for one that has no server to ask. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { goPackages } from './go-source.js';
import { SourceSchemas } from './source-schemas.js';

/** A server has alpha and beta versions switched off unless it is told otherwise. */
const STABLE = /^v\d+$/;
const OUTSIDE_API = [
  'k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1',
  'k8s.io/kube-aggregator/pkg/apis/apiregistration/v1',
];
const VERBS = { post: 'create', put: 'update', delete: 'delete' };

export const isSourceDirectory = (directory) => existsSync(join(directory, 'api/core/v1'));

/**
 * `directory` holds the repositories api, apimachinery, apiextensions-apiserver and kube-aggregator, and swagger.json
 * once upstream has published it. Until then, the resources are those of `previous` and the new kinds of the Go types.
 */
export function readSourceRelease(directory, version, previous) {
  const packageAt = goPackages(directory);
  const paths = [...stablePackages(directory), ...OUTSIDE_API];
  const swagger = join(directory, 'swagger.json');
  const discovery = existsSync(swagger)
    ? discoveryOfSwagger(JSON.parse(readFileSync(swagger, 'utf8')))
    : withNewKinds(previous.discovery, paths, packageAt);

  const source = new SourceSchemas(packageAt);
  const served = new Set(discovery.flatMap(({ resources }) => resources.map(({ kind }) => kind)));
  for (const path of paths) {
    for (const name of packageAt(path).types.keys()) if (served.has(name)) source.add(`${path}.${name}`);
  }
  return { version, discovery, schemas: source.schemas, goStruct: (name) => source.goStruct(name) };
}

function stablePackages(directory) {
  const groups = readdirSync(join(directory, 'api'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return groups.flatMap(({ name }) =>
    readdirSync(join(directory, 'api', name))
      .filter((version) => STABLE.test(version))
      .map((version) => `k8s.io/api/${name}/${version}`),
  );
}

/** What discovery would answer: a list of resources for each group and version. */
function discoveryOfSwagger({ paths }) {
  const lists = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    const [, group, version, inNamespace, plural, subresource] =
      /^\/(?:api|apis\/([^/]+))\/([^/]+)\/(namespaces\/\{namespace\}\/)?(\w+)(?:\/\{name\}(?:\/(\w+))?)?$/.exec(path) ??
      [];
    if (!STABLE.test(version ?? '')) continue;
    const [groupVersion, name] = [joined(group, version), joined(plural, subresource)];
    if (!lists.has(groupVersion)) lists.set(groupVersion, new Map());
    for (const { 'x-kubernetes-action': action, 'x-kubernetes-group-version-kind': gvk } of Object.values(methods)) {
      if (!gvk) continue;
      const known = lists.get(groupVersion).get(name);
      lists.get(groupVersion).set(name, {
        name,
        kind: gvk.kind,
        ...(joined(gvk.group, gvk.version) !== groupVersion && { group: gvk.group, version: gvk.version }),
        namespaced: known?.namespaced || inNamespace !== undefined,
        verbs: [...(known?.verbs ?? []), VERBS[action] ?? action],
      });
    }
  }
  return [...lists].map(([groupVersion, resources]) => ({ groupVersion, resources: [...resources.values()] }));
}

/** `+genclient` marks each kind that is served. A stable resource is never taken away. */
function withNewKinds(discovery, paths, packageAt) {
  return paths.flatMap((path) => {
    const { group, types } = packageAt(path);
    const groupVersion = joined(group, path.split('/').at(-1));
    const known = discovery.find((list) => list.groupVersion === groupVersion)?.resources ?? [];
    const added = [...types]
      .filter(
        ([kind, { markers }]) =>
          markers.genclient && !markers['genclient:noVerbs'] && !known.some((other) => other.kind === kind),
      )
      .flatMap(([kind, type]) => resourcesOfKind(kind, type));
    return known.length + added.length === 0 ? [] : { groupVersion, resources: [...known, ...added] };
  });
}

function resourcesOfKind(kind, { markers, is }) {
  const name =
    kind
      .toLowerCase()
      .replace(/s$/, 'se')
      .replace(/(?<![aeiou])y$/, 'ie') + 's';
  const verbs = markers['genclient:onlyVerbs']?.[0].split(',') ?? Object.values(VERBS);
  const resource = { name, kind, namespaced: !markers['genclient:nonNamespaced'], verbs };
  const hasStatus =
    verbs.includes('update') && !markers['genclient:noStatus'] && is.fields.some((field) => field.name === 'status');
  return hasStatus ? [resource, { ...resource, name: `${name}/status`, verbs: ['update'] }] : [resource];
}

const joined = (...parts) => parts.filter(Boolean).join('/');
