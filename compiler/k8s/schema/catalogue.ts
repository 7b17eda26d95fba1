import { isJsonObject, ownValue, type Json } from '#base';
import { apiVersionOf, type GroupVersionResource, type JsonMap } from '#k8s/api';
import { builtinData, type ServedResource } from './builtin-data.js';

export type { ServedResource };

/** The resources that a cluster serves: the built-in ones of every known release, and those of its CRDs. */
export class Catalogue {
  readonly resources: readonly ServedResource[];
  readonly #byKind = new Map<string, ServedResource>();
  /** Everything that is stored as one resource: its versions and their subresources. */
  readonly #families = new Map<string, ServedResource[]>();

  /** `declared` are resources known from elsewhere, which count where no CRD or built-in kind has their place. */
  constructor(crds: readonly Json[] = [], declared: readonly ServedResource[] = []) {
    for (const served of [...builtinData().resources, ...crds.flatMap(resourcesOfCrd), ...declared]) this.#add(served);
    this.resources = [...this.#families.values()].flat();
  }

  /** The resource that holds a kind; for one that only subresources carry, such as Eviction, the first of them. */
  byKind(apiVersion: string, kind: string): ServedResource | undefined {
    return this.#byKind.get(`${apiVersion} ${kind}`);
  }

  byResource({ group, version, resource }: GroupVersionResource, subresource = ''): ServedResource | undefined {
    return this.#families
      .get(familyKey(group, resource))
      ?.find(
        (other) => other.group === group && other.version === version && (other.subresource ?? '') === subresource,
      );
  }

  subresourcesOf(served: ServedResource): ServedResource[] {
    return this.#family(served).filter((other) => other.subresource !== undefined && isSameVersion(other, served));
  }

  /** The same objects under other versions or groups, which `matchPolicy: Equivalent` also matches. */
  equivalentsOf(served: ServedResource): ServedResource[] {
    return this.#family(served).filter(
      (other) => other.subresource === served.subresource && !isSameVersion(other, served),
    );
  }

  #family({ group, plural }: ServedResource): ServedResource[] {
    return this.#families.get(familyKey(group, plural)) ?? [];
  }

  #add(served: ServedResource): void {
    const { group, version, plural, subresource } = served;
    if (this.byResource({ group, version, resource: plural }, subresource)) return;
    this.#families.set(familyKey(group, plural), [...this.#family(served), served]);
    const key = `${apiVersionOf(served)} ${served.kind}`;
    const known = this.#byKind.get(key);
    if (known === undefined || (known.subresource !== undefined && subresource === undefined))
      this.#byKind.set(key, served);
  }
}

/** Events are the one resource that two groups serve. */
function familyKey(group: string, plural: string): string {
  return `${plural}.${group === 'events.k8s.io' ? '' : group}`;
}

function isSameVersion(a: ServedResource, b: ServedResource): boolean {
  return a.group === b.group && a.version === b.version;
}

/** What a CustomResourceDefinition serves. Nothing, if it lacks its group, names or versions. */
export function resourcesOfCrd(crd: Json): ServedResource[] {
  const spec = ownValue(crd, 'spec');
  const [group, versions] = [ownValue(spec, 'group'), ownValue(spec, 'versions')];
  const [kind, plural] = ['kind', 'plural'].map((name) => ownValue(ownValue(spec, 'names'), name));
  if (typeof group !== 'string' || typeof kind !== 'string' || typeof plural !== 'string') return [];
  const scope = ownValue(spec, 'scope') === 'Cluster' ? 'Cluster' : 'Namespaced';

  return (Array.isArray(versions) ? versions : []).flatMap((entry): ServedResource[] => {
    const version = ownValue(entry, 'name');
    if (typeof version !== 'string' || ownValue(entry, 'served') === false) return [];
    const schema = ownValue(ownValue(entry, 'schema'), 'openAPIV3Schema');
    const place = { group, version, plural, scope } as const;
    const whole = { ...place, kind, ...(isJsonObject(schema) && { schema: schema as JsonMap }) };
    const has = (subresource: string): boolean => isJsonObject(ownValue(ownValue(entry, 'subresources'), subresource));
    const scale = { ...place, kind: 'Scale', objectApiVersion: 'autoscaling/v1', subresource: 'scale' };
    const subresources = [{ ...whole, subresource: 'status' }, scale].filter(({ subresource }) => has(subresource));
    return [
      { ...whole, operations: ['CREATE', 'UPDATE', 'DELETE'] },
      ...subresources.map((served): ServedResource => ({ ...served, operations: ['UPDATE'] })),
    ];
  });
}
