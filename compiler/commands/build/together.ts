/** Runs the checks between policies, and remembers their results. */
import { keyOf, type Key } from '#base';
import { isCompiledMutation, type CompiledPolicy } from '#targets';
import type { PolicyFixtures } from '#analysis/fixtures';
import type { JointResult, PolicyWithFixtures, Rollout } from '#analysis/checks';
import { rolloutsOf } from './environments.js';
import { dataText, policyKey } from './keys.js';
import { Neighbourhoods } from './neighbours.js';
import type { Project } from './project.js';

const NOTHING: JointResult = { failures: [], diagnostics: [], conflicts: [] };

export class JointResults {
  private neighbourhoods: Neighbourhoods | undefined;
  private environments: Rollout[] | undefined;
  private readonly keys = new Map<CompiledPolicy, Key>();
  private readonly read = new Map<CompiledPolicy, PolicyWithFixtures>();

  constructor(private readonly project: Project) {}

  /** The same for as long as a policy and its fixtures are. */
  inputsOf(policy: CompiledPolicy): Key {
    if (!this.keys.has(policy))
      this.keys.set(policy, keyOf(policyKey(policy), ...this.project.fixtureFiles.sourcesOf(policy)));
    return this.keys.get(policy);
  }

  /** `selected` are the fixtures to run, where a name filter leaves some out. */
  async of(policy: CompiledPolicy, statesChains: boolean, selected?: PolicyFixtures): Promise<JointResult> {
    if (!statesChains && !isCompiledMutation(policy)) return NOTHING;
    const { policies, config, cache } = this.project;
    const neighbours = (this.neighbourhoods ??= new Neighbourhoods(policies)).of(policy);
    const inputs = [policy, ...neighbours].map((each) => this.inputsOf(each));
    const entry = [
      `together ${policy.definition.name}`,
      selected ? undefined : keyOf(...inputs, dataText(config.environments)),
    ] as const;
    const known = cache.get<JointResult>(...entry);
    if (known) return known;

    const { checkTogether } = await import('#analysis/checks');
    const own = selected ? { policy, ...selected } : this.withFixtures(policy);
    const options = {
      environments: (this.environments ??= rolloutsOf(this.project)),
      fixturesOnly: selected !== undefined,
    };
    return cache.set(
      ...entry,
      checkTogether(
        own,
        neighbours.map((each) => this.withFixtures(each)),
        options,
      ),
    );
  }

  private withFixtures(policy: CompiledPolicy): PolicyWithFixtures {
    const known = this.read.get(policy) ?? {
      policy,
      ...this.project.fixtureFiles.read([policy]).get(policy.definition.name)!,
    };
    this.read.set(policy, known);
    return known;
  }
}
