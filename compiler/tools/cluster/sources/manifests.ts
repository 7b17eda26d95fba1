import type { Cluster } from '../../../k8s/admission/cluster.js';
import { splitApiVersion } from '../../../k8s/admission/group-version.js';
import type { ResourceSpec } from '../../../k8s/api/resource.js';
import { InputError, type Diagnostic } from '../../../base/diagnostics/diagnostic.js';
import { valueAt, type Document } from '../../../base/input/document.js';
import { withDefaults } from '../../../k8s/schema/defaults/index.js';
import { ownValue, type JsonObject } from '../../../base/json.js';
import { guessPlural, isApiObject, withMetadata, type ApiObject } from '../objects.js';
import { creationOf, type Sighting } from './sighting.js';

/** The Kubernetes objects among `documents`. Files such as a chart's values are passed over, with a warning. */
export function manifestsAmong(documents: readonly Document[], warn: (diagnostic: Diagnostic) => void): Document[] {
  return documents.filter((document) => {
    const { value } = document;
    if (isApiObject(value) || isApiObject(namedByPrefix(value as JsonObject))) return true;
    if (ownValue(value, 'apiVersion') === undefined && ownValue(value, 'kind') === undefined) {
      warn({
        id: 'not-an-object',
        severity: 'warning',
        message: 'this is no Kubernetes object, and is passed over',
        span: document.span(),
      });
      return false;
    }
    const message = 'a Kubernetes object needs `apiVersion`, `kind` and `metadata.name`, each of them a string';
    const help = ownValue(value, 'kind') === 'Event' ? 'give an audit log with --audit-log' : undefined;
    throw new InputError({ id: 'bad-object', message, span: document.span(), help });
  });
}

function namedByPrefix(object: JsonObject): JsonObject | undefined {
  const name = valueAt(object, ['metadata', 'generateName']);
  return name === undefined ? undefined : withMetadata(object, { name });
}

/** Each as the server would see it created, with its defaults. `namespace` is for those that name none. */
export function* sightingsOf(
  manifests: readonly Document[],
  { catalogue, kubernetes }: Cluster,
  namespace: string,
  warn: (diagnostic: Diagnostic) => void,
): Generator<Sighting> {
  const guessed = new Map<string, ResourceSpec>();
  const guess = ({ apiVersion, kind, metadata }: ApiObject, document: Document): ResourceSpec => {
    const key = `${kind} of ${apiVersion}`;
    if (!guessed.has(key)) {
      const [plural, scope] = [guessPlural(kind), metadata.namespace ? 'Namespaced' : 'Cluster'] as const;
      guessed.set(key, { ...splitApiVersion(apiVersion), kind, plural, scope });
      const message = `the kind ${key} is unknown, so it is taken to be \`${plural}\`, of scope ${scope}`;
      warn({
        id: 'unknown-kind',
        severity: 'warning',
        message,
        span: document.span(['kind']),
        help: 'give its CRD with --cluster',
      });
    }
    return guessed.get(key)!;
  };

  for (const document of manifests) {
    const written = document.value as ApiObject;
    const resource = catalogue.byKind(written.apiVersion, written.kind) ?? guess(written, document);
    const placed =
      resource.scope === 'Namespaced'
        ? withMetadata(written, { namespace: written.metadata.namespace || namespace })
        : written;
    const stored = written.metadata['uid'] !== undefined;
    const object = withDefaults(placed, { catalogue, kubernetes, stored }) as ApiObject;
    yield { request: creationOf(object, resource), span: () => document.span() };
  }
}
