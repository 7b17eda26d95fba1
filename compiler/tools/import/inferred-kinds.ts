/** Declares the kinds whose CRD was not imported, with the types that their use implies. */
import type { Diagnostic } from '#base';
import type { PolicyManifest, ResourceRule, ResourceSpec } from '#k8s/api';
import { pascalCase } from '#k8s/schema';
import { render } from '#cel';
import type { ModuleNames } from './names.js';
import { call, data, word, type TypeScriptCode } from './translate/code.js';
import type { InferredType } from './translate/inferred.js';

const WIDTH = 120;

export const INFERRED_KIND: Diagnostic = {
  id: 'inferred-kind',
  severity: 'warning',
  message: 'the type of the matched objects is inferred from their use',
  help: 'check it, or import their CustomResourceDefinition together with the policy',
};

export const kindNameOf = (kind: string): string => pascalCase(kind).replace(/^(?![A-Z])/, 'Kind');

export function interfaceOf(name: string, type: InferredType, names: ModuleNames): string {
  names.imported('vapc', 'Int');
  return `interface ${name} extends ${names.imported('vapc', 'KubernetesObject')} ${type.print()}`;
}

export function resourceDeclaration(name: string, type: string, spec: ResourceSpec, names: ModuleNames): string {
  return render([`const ${name} = ${names.imported('vapc', 'resource')}<${type}>(`, data(spec).layout, ');'], WIDTH);
}

/** The objects that a policy matches without a CRD. They share one inferred type. */
export class InferredKinds {
  private typeName?: string;
  private readonly declared = new Map<string, { readonly name: string; readonly spec: ResourceSpec }>();
  /** All of the policy's CEL. */
  private readonly cel: string;

  /** `isAlone` says that the policy matches no kind whose type is known. */
  constructor(
    readonly type: InferredType,
    private readonly policy: PolicyManifest,
    private readonly isAlone: boolean,
    private readonly names: ModuleNames,
  ) {
    const { variables, matchConditions, validations, auditAnnotations } = policy.spec;
    this.cel = JSON.stringify([
      variables,
      matchConditions,
      auditAnnotations,
      validations?.map((one) => [one.expression, one.messageExpression]),
    ]);
  }

  /** The name of the TypeScript type. */
  get name(): string {
    return (this.typeName ??= this.names.claim('MatchedObject'));
  }

  /** The entries of `resources` for a rule. `pattern` is the rule as it would be written without a type. */
  resourcesFor(rule: ResourceRule, pattern: TypeScriptCode, filter: object): TypeScriptCode[] {
    const specs = this.specsOf(rule);
    if (!specs) return [call(word(this.names.imported('vapc', 'resourcePattern'), `<${this.name}>`), pattern)];
    return specs.map((spec) => {
      const key = `${spec.group}/${spec.version}/${spec.plural}`;
      const name = this.declared.get(key)?.name ?? this.names.claim(kindNameOf(spec.kind));
      this.declared.set(key, { name, spec });
      if (this.policy.spec.matchConstraints.resourceRules?.length === 1 && specs.length === 1) this.typeName = name;
      const versions = rule.apiVersions.join() === spec.version ? undefined : rule.apiVersions;
      const part = { ...filter, versions };
      return Object.values(part).some(Boolean) ? call(this.names.api('only'), word(name), data(part)) : word(name);
    });
  }

  declarations(): string {
    const guesses = this.declared.size > 0 ? ', and `kind` and `scope` are guesses' : '';
    return [
      `// No CRD was imported for these objects. This type is inferred from use${guesses}.`,
      interfaceOf(this.name, this.type, this.names),
      ...[...this.declared.values()].map(({ name, spec }) => resourceDeclaration(name, this.name, spec, this.names)),
    ].join('\n');
  }

  /** The kinds that a rule names, unless it has to stay a pattern because a wrong guess could change a verdict. */
  private specsOf({ apiGroups, apiVersions, resources, scope = '*' }: ResourceRule): ResourceSpec[] | undefined {
    const [group = '*', ...moreGroups] = apiGroups;
    const isCustom = group.includes('.') && moreGroups.length === 0 && resources.every((one) => /^[a-z\d]+$/.test(one));
    // The compiler drops a test of `namespaceObject` for null if the kind is namespaced.
    if (!isCustom || !this.isAlone || scope !== '*' || /\bnamespaceObject\b(?!\.\w)/.test(this.cel)) return undefined;
    const version = apiVersions.find((one) => one !== '*') ?? 'v1';
    const quoted = resources.map((plural) => spellingOf(plural, this.cel.match(/(?<=['"])\w+(?=\\?['"])/g) ?? []));
    // The compiler also decides a test of `object.kind` from the declaration.
    if (this.type.isKindRead && quoted.includes(undefined)) return undefined;
    const words = JSON.stringify(this.policy).match(/\w+/g) ?? [];
    return resources.map((plural, i) => {
      const kind = quoted[i] ?? spellingOf(plural, words) ?? pascalCase(singularOf(plural));
      return { group, version, kind, plural, scope: 'Namespaced' };
    });
  }
}

const singularOf = (plural: string): string => plural.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|sh)es$|s$/, '');

/** The word that spells the kind of `plural`, as `HTTPRoute` does for `httproutes`. */
function spellingOf(plural: string, words: readonly string[]): string | undefined {
  return words.find((one) => /^[A-Z]/.test(one) && one.toLowerCase() === singularOf(plural));
}
