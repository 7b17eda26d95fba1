import type { CompiledPolicy } from '#targets';

const ANY_RESOURCE = '*';

/** Finds the policies that can match one request, by the resources and operations that they name. */
export class Neighbourhoods {
  private readonly byResource = new Map<string, CompiledPolicy[]>();
  private readonly positions: ReadonlyMap<CompiledPolicy, number>;

  constructor(private readonly policies: readonly CompiledPolicy[]) {
    this.positions = new Map(policies.map((policy, position) => [policy, position]));
    for (const policy of policies) {
      for (const resource of resourcesOf(policy))
        if (!this.byResource.get(resource)?.push(policy)) this.byResource.set(resource, [policy]);
    }
  }

  /** In the project's order. It may name too many, as it looks at neither groups nor selectors, but never too few. */
  of(policy: CompiledPolicy): CompiledPolicy[] {
    const resources = resourcesOf(policy);
    const near = resources.has(ANY_RESOURCE)
      ? this.policies
      : [...resources, ANY_RESOURCE].flatMap((resource) => this.byResource.get(resource) ?? []);
    const operations = operationsOf(policy);
    const meets = (other: CompiledPolicy): boolean =>
      other !== policy &&
      operationsOf(other).some((each) => each === '*' || operations.includes(each) || operations.includes('*'));
    return [...new Set(near)].filter(meets).sort((a, b) => this.positions.get(a)! - this.positions.get(b)!);
  }
}

/** Without their subresources. */
function resourcesOf({ manifest }: CompiledPolicy): Set<string> {
  const { resourceRules = [] } = manifest.spec.matchConstraints;
  return new Set(resourceRules.flatMap(({ resources }) => resources.map((resource) => resource.split('/')[0]!)));
}

function operationsOf({ manifest }: CompiledPolicy): string[] {
  return (manifest.spec.matchConstraints.resourceRules ?? []).flatMap(({ operations }) => operations);
}
