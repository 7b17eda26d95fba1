/** A VAP's `resourceRules` and `paramKind`, as the resources of the authoring API. They match exactly the same requests. */
import * as builtins from '#k8s/kinds';
import { isResource, type Operation, type PolicyManifest, type ResourceRule, type ResourceSpec } from '#k8s/api';
import { pascalCase, shapeOfResource, type Catalogue, type Definition, type ServedResource } from '#k8s/schema';
import type { InferredKinds } from './inferred-kinds.js';
import type { ModuleNames } from './names.js';
import { call, data, word, type TypeScriptCode } from './translate/code.js';
import { kindsOf, type ValueKinds } from './translate/kinds.js';

/** The kinds that are known while policies are imported. */
export interface KnownKinds {
  readonly catalogue: Catalogue;
  readonly definitions: readonly Definition[];
}

export interface MatchedResource {
  readonly code: TypeScriptCode;
  readonly kinds: ValueKinds;
  /** The TypeScript type of its objects. */
  readonly type: string;
  readonly operations: readonly Operation[];
  /** Absent for a pattern. */
  readonly served?: ServedResource;
}

export const OPERATIONS: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

export const crdFile = ({ name }: Definition): string => `crds/${name.replace(/[^\w.-]/g, '_')}.ts`;

export function operationsOf({ operations }: ResourceRule): Operation[] {
  return OPERATIONS.filter((operation) => operations.includes(operation) || operations.includes('*'));
}

function isSameButForVersion(a: ResourceSpec, b: ResourceSpec): boolean {
  return a.group === b.group && a.plural === b.plural && a.subresource === b.subresource;
}

export class MatchedResources {
  /** The CRDs whose types have been imported. */
  readonly used = new Set<Definition>();

  constructor(
    private readonly known: KnownKinds,
    private readonly names: ModuleNames,
  ) {}

  isKnown(rule: ResourceRule): boolean {
    return this.servedBy(rule) !== undefined;
  }

  /** `usual` are the policy's `operations`. `inferred` gives a type to the objects whose kind is not known. */
  of(rule: ResourceRule, usual: readonly Operation[], inferred?: InferredKinds): MatchedResource[] {
    const served = this.servedBy(rule);
    const operations = operationsOf(rule);
    const differing = operations.join() === usual.join() ? undefined : operations;
    const names = rule.resourceNames?.length ? rule.resourceNames : undefined;
    if (served === undefined) {
      const { apiGroups, apiVersions, resources, scope } = rule;
      const code = data({
        apiGroups,
        apiVersions,
        resources,
        resourceNames: names,
        operations: differing,
        scope: scope === '*' ? undefined : scope,
      });
      const kinds = inferred ? [inferred.type] : [];
      if (!inferred?.type.hasFields)
        return [{ code, kinds, operations, type: this.names.imported('vapc', 'KubernetesObject') }];
      const codes = inferred.resourcesFor(rule, code, { names, operations: differing });
      return codes.map((one) => ({ code: one, kinds, operations, type: inferred.name }));
    }
    return served.map((one) => {
      const target = this.typed(one);
      // Each known version is listed, for its type. The first also matches the rule's versions that vapc does not know.
      const siblings = served.filter((other) => isSameButForVersion(one, other));
      const isSpelledOut = rule.apiVersions.every((version) => siblings.some((other) => other.version === version));
      const versions = siblings[0] === one && !isSpelledOut ? rule.apiVersions : undefined;
      const filter = { names, operations: differing, versions };
      const code =
        names || differing || versions ? call(this.names.api('only'), target.code, data(filter)) : target.code;
      return { ...target, code, operations };
    });
  }

  ofParams({ apiVersion, kind }: NonNullable<PolicyManifest['spec']['paramKind']>): MatchedResource | undefined {
    const served = this.known.catalogue.byKind(apiVersion, kind);
    return served && this.typed(served);
  }

  /** The resources that a rule matches, if all are known. */
  private servedBy(rule: ResourceRule): ServedResource[] | undefined {
    const { catalogue } = this.known;
    const { apiGroups, apiVersions, resources, scope = '*' } = rule;
    const isBuiltIn = (group: string): boolean => catalogue.resources.some((one) => one.group === group && !one.schema);
    const found: ServedResource[] = [];
    for (const resource of resources) {
      const [plural, subresource] = resource.split('/');
      const byGroup = apiGroups.map((group) =>
        catalogue.resources.filter(
          (one) =>
            one.group === group &&
            one.plural === plural &&
            one.subresource === subresource &&
            (apiVersions.includes('*') || apiVersions.includes(one.version)),
        ),
      );
      // A rule matches each of its groups with each of its resources, and pairs such as apps and pods do not exist.
      const isUnknown = byGroup.some((some, i) => some.length === 0 && !isBuiltIn(apiGroups[i]!));
      if (isUnknown || byGroup.flat().length === 0) return undefined;
      found.push(...byGroup.flat());
    }
    return found.every((one) => scope === '*' || scope === one.scope) ? found : undefined;
  }

  private typed(served: ServedResource): MatchedResource {
    const name = this.nameOf(served);
    const kinds = kindsOf(shapeOfResource(served)!).map((kind) => ({ ...kind, name: served.kind }));
    return { code: word(name), kinds, type: name, operations: served.operations, served };
  }

  private nameOf(served: ServedResource): string {
    const { group, version, plural, subresource } = served;
    const definition = this.known.definitions.find(({ name }) => name === `${plural}.${group}`);
    if (definition) {
      this.used.add(definition);
      const suffix = subresource === undefined ? '' : subresource === 'scale' ? 'Scale' : 'StatusSubresource';
      const name =
        pascalCase(definition.kind) + (version === definition.mainVersion ? '' : pascalCase(version)) + suffix;
      return this.names.imported(`./${crdFile(definition).replace(/ts$/, 'js')}`, name);
    }
    const isSame = (other: ResourceSpec): boolean => other.version === version && isSameButForVersion(other, served);
    const [name] = Object.entries(builtins)
      .flatMap(([exported, spec]) => (isResource(spec) && isSame(spec) ? exported : []))
      .sort((a, b) => a.length - b.length);
    return this.names.imported('vapc/k8s', name!);
  }
}
