/** Custom resources whose CRD was not given. */
import type { AnyPolicyManifest } from '#k8s/api';
import type { Catalogue, ServedResource } from '#k8s/schema';
import { splitApiVersion } from '#k8s/admission';
import { guessPlural, type ApiObject } from '../objects.js';

/**
 * The resources that must be served if `objects` can be created, though the catalogue lacks them. Each also comes in the
 * versions that the policies name, so that `matchPolicy: Equivalent` finds a `v1beta1` object with a rule for `v1`.
 */
export function assumedResources(
  objects: readonly ApiObject[],
  catalogue: Catalogue,
  policies: readonly AnyPolicyManifest[],
): ServedResource[] {
  const unknown = objects.filter(({ apiVersion, kind }) => !catalogue.byKind(apiVersion, kind));
  const namespaced = new Set(unknown.filter(({ metadata }) => metadata.namespace).map(({ kind }) => kind));
  const examples = new Map(unknown.map((object) => [`${object.apiVersion} ${object.kind}`, object]));
  return [...examples.values()].flatMap(({ apiVersion, kind }) => {
    const { group, version } = splitApiVersion(apiVersion);
    const sibling = catalogue.resources.find((each) => each.group === group && each.kind === kind && !each.subresource);
    const rules = policies
      .flatMap(({ spec }) => spec.matchConstraints.resourceRules ?? [])
      .filter(({ apiGroups }) => apiGroups.includes(group) || apiGroups.includes('*'));
    const spellings = [guessPlural(kind), `${kind.toLowerCase()}s`, kind.toLowerCase()];
    const named = spellings.find((spelling) => rules.some(({ resources }) => resources.includes(spelling)));
    const plural = sibling?.plural ?? named ?? spellings[0]!;
    const own = rules.filter(({ resources }) => resources.includes(plural));
    const isNamespaced = namespaced.has(kind) || own.some(({ scope }) => scope === 'Namespaced');
    const scope = sibling?.scope ?? (isNamespaced ? 'Namespaced' : 'Cluster');
    return [version, ...own.flatMap(({ apiVersions }) => apiVersions).filter((each) => each !== '*')].map(
      (each): ServedResource => ({
        group,
        version: each,
        kind,
        plural,
        scope,
        operations: ['CREATE', 'UPDATE', 'DELETE'],
      }),
    );
  });
}
