import type { Diagnostic } from '#base';
import { Admission, policyGroupsOf, rulesOf, validating, withAllParts, type CompiledPolicy } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { evaluationsOf } from './outcome.js';
import { clusterOf } from './trial.js';
import { withoutNeedOfParams } from './together/gathering.js';

/** Finds requests that a fixture's own policy allows, and that a cluster with all the policies would still refuse. */
export class OverlapCheck {
  private readonly unmutated: Admission;
  private readonly admission: Admission;
  private readonly byName: ReadonlyMap<string, CompiledPolicy>;
  private readonly byEmittedName: ReadonlyMap<string, CompiledPolicy>;

  constructor(policies: readonly CompiledPolicy[]) {
    const emitted = withAllParts(policies);
    this.byEmittedName = new Map(emitted.map((policy) => [policy.manifest.metadata.name, policy]));
    this.byName = new Map(policies.map((policy) => [policy.definition.name, policy]));
    const options = { ...policyGroupsOf(emitted.map(withoutNeedOfParams)), kubernetes: policies[0]?.kubernetes };
    this.unmutated = new Admission({ ...options, mutating: undefined });
    this.admission = new Admission(options);
  }

  check(fixtures: readonly Fixture[]): Diagnostic[] {
    return fixtures.flatMap((fixture) => this.denialsOf(fixture));
  }

  private denialsOf(fixture: Fixture): Diagnostic[] {
    const own = this.byName.get(fixture.policy);
    if (!own || fixture.expected.verdict !== 'allow') return [];
    const cluster = clusterOf(fixture, own);
    if (this.unmutated.with({ cluster }).admit(fixture.request).allowed) return [];

    // A mutation may repair the request first.
    return this.admission.trace(fixture.request, { cluster }).policies.flatMap((trace): Diagnostic[] => {
      const other = this.byEmittedName.get(trace.policy.metadata.name)!;
      const { name } = other.definition;
      if (name === fixture.policy || fixture.expected.alsoDeniedBy.includes(name)) return [];
      // The other policy's params lie in its own folder, so their absence here says nothing.
      const denying = {
        ...trace,
        bindings: trace.bindings.filter(({ binding }) => validating.canDeny(binding)),
      };
      const [failure] = evaluationsOf(denying).flatMap(({ failures }) => failures);
      if (!failure) return [];
      const rule = failure.isError ? undefined : rulesOf(other)[failure.index];
      return [
        {
          id: 'denied-elsewhere',
          severity: 'warning',
          message: `${fixture.policy}: "${fixture.name}" is allowed here, but the policy ${name} denies it`,
          span: fixture.span(),
          notes: [
            {
              message: rule ? `\`${rule.name}\` fails: ${failure.message}` : failure.message,
              span: (rule ?? other).source,
            },
          ],
          help: `if that is intended, add \`alsoDeniedBy: ${name}\` to the fixture`,
        },
      ];
    });
  }
}
