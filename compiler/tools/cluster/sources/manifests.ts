/** The Kubernetes objects in a user's files, and the requests that would create them. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import {
  InputError,
  isJsonObject,
  orSkipped,
  ownValue,
  readGroups,
  readText,
  resolvePaths,
  STDIN,
  suggestName,
  valueAt,
  type Document,
  type DocumentGroup,
  type JsonObject,
  type ReadOptions,
} from '#base';
import { apiVersionOf } from '#k8s/api';
import type { Cluster } from '#k8s/admission';
import type { ExpandRequest } from '#targets';
import { isApiObject, withMetadata, type ApiObject } from '../objects.js';
import { asAdmitted } from './plugins.js';
import { creationOf, type Sighting } from './sighting.js';

/** The id of the warning that a Helm chart's templates were passed over. */
export const NOT_RENDERED = 'chart-not-rendered';

/** Takes what kubectl takes. Other files of a repository, such as a chart's values, are passed over with a warning. */
export function readManifests(paths: readonly string[], given: ReadOptions): DocumentGroup[] {
  const options = { ...given, allowsRepeatedKeys: true };
  const listing = resolvePaths(paths, options);
  const templates = new Set(
    listing.files.filter((file) => orSkipped(options, () => [isChartTemplate(file)])[0] ?? true),
  );
  for (const chart of new Set([...templates].flatMap((file) => chartOf(file) ?? []))) {
    const [message, help] = ["this chart's templates are left out", 'pass the output of `helm template`'];
    options.warn?.({ id: NOT_RENDERED, severity: 'warning', message, span: { file: chart }, help });
  }
  const withOtherData = new Set<string>();
  const logs = new Set<string>();
  const objectIn = (document: Document): Document[] => {
    if (ownValue(document.value, 'kind') === 'Event' && ownValue(document.value, 'verb') !== undefined) {
      if (logs.size === logs.add(document.file).size) return [];
      const [message, help] = ['this is an audit event, and no manifest', 'give an audit log with --audit-log'];
      throw new InputError({ id: 'bad-object', message, span: document.span(), help });
    }
    const object = manifestOf(document);
    if (object) return [object];
    if (withOtherData.size < withOtherData.add(document.file).size) {
      const message = 'this is no Kubernetes object, and is passed over';
      options.warn?.({ id: 'not-an-object', severity: 'warning', message, span: document.span() });
    }
    return [];
  };
  return readGroups({ ...listing, files: listing.files.filter((file) => !templates.has(file)) }, options).map(
    (group) => ({
      ...group,
      documents: group.documents.flatMap((document) => orSkipped(options, () => objectIn(document))),
    }),
  );
}

/** The request that would create a manifest's object. `namespace` is for one that names none. */
export function sightingOf(document: Document, cluster: Cluster, namespace: string): Sighting {
  const written = document.value as ApiObject;
  const resource = cluster.catalogue.byKind(written.apiVersion, written.kind);
  if (!resource) throw misspeltKindError(document, cluster);
  const placed =
    resource.scope === 'Namespaced'
      ? withMetadata(written, { namespace: written.metadata.namespace || namespace })
      : written;
  try {
    const { object, unknown } = asAdmitted(placed, cluster);
    const expand: ExpandRequest = (request, view) => {
      const own = asAdmitted(placed, view).object;
      return { ...request, object: own, oldObject: request.oldObject && own };
    };
    const isDeclared = cluster.base.catalogue.byKind(written.apiVersion, written.kind) === undefined;
    return {
      request: creationOf(object, resource),
      span: () => document.span(),
      unknown,
      ...(isDeclared && { expand }),
    };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const message = 'this object is nested too deeply for its defaults to be applied';
    throw new InputError({ id: 'too-deep', message, span: document.span() });
  }
}

/** An unknown kind is assumed to be served, unless its plural is that of another kind, as with `pod` or `Endpoint`. */
function misspeltKindError(document: Document, { catalogue }: Cluster): InputError {
  const { apiVersion, kind } = document.value as ApiObject;
  const kinds = catalogue.resources.filter((each) => !each.subresource && apiVersionOf(each) === apiVersion);
  return new InputError({
    id: 'bad-object',
    message: `${apiVersion} has no kind ${kind}`,
    span: document.span(['kind']),
    help: suggestName(
      kind,
      kinds.map((each) => each.kind),
    ),
  });
}

/** Undefined for other data. Throws for what is meant as an object, and is not a whole one. */
function manifestOf(document: Document): Document | undefined {
  const { value } = document;
  if (isApiObject(value)) return document;
  if (!isJsonObject(value)) return undefined;
  // A template often leaves `namespace:` empty, which is the same as leaving it out.
  const [name, generateName, namespace] = ['name', 'generateName', 'namespace'].map((key) =>
    valueAt(value, ['metadata', key]),
  );
  const tidied: JsonObject = withMetadata(value, { name: name || undefined, namespace: namespace ?? undefined });
  if (isApiObject(withMetadata(tidied, { name: name || generateName })))
    return { value: tidied, file: document.file, span: (path, part) => document.span(path, part) };

  // Chart.yaml has an `apiVersion`, and many tools' config files have a `kind` too.
  const has = (key: string): boolean => ownValue(value, key) !== undefined;
  const hasContent = ['metadata', 'spec', 'data', 'stringData', 'rules', 'roleRef'].some(has);
  if (!((has('apiVersion') || has('kind')) && hasContent)) return undefined;
  const message = 'a Kubernetes object needs `apiVersion`, `kind` and `metadata.name`, each of them a string';
  throw new InputError({ id: 'bad-object', message, span: document.span() });
}

function isChartTemplate(file: string): boolean {
  return file !== STDIN && chartOf(file) !== undefined && readText(file).includes('{{');
}

/** The Chart.yaml beside the `templates` directory that a file lies in. */
function chartOf(file: string): string | undefined {
  for (let directory = dirname(resolve(file)); directory !== dirname(directory); directory = dirname(directory)) {
    const chart = join(dirname(directory), 'Chart.yaml');
    if (basename(directory) === 'templates' && existsSync(chart)) return chart;
  }
  return undefined;
}
