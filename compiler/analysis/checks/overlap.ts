import type { Diagnostic } from '#base';
import {
  isCompiledMutation,
  isCompiledValidation,
  rulesOf,
  validating,
  withAllParts,
  type Admission,
  type CompiledPolicy,
} from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { evaluationsOf } from './outcome.js';
import { clusterOf } from './trial.js';
import { admissionOf, AS_WRITTEN } from './together/gathering.js';

/** The fixtures of one policy that one other policy denies. */
export interface Overlap {
  readonly policy: string;
  readonly deniedBy: string;
  readonly count: number;
  /** For the first few of them. */
  readonly warnings: readonly Diagnostic[];
}

interface FixtureDenial {
  readonly deniedBy: string;
  warning(): Diagnostic;
}

const MOST_WARNINGS = 2;

/** Finds requests that a fixture's own policy allows, and that a cluster with all the policies would still refuse. */
export class OverlapCheck {
  private readonly unmutated: Admission;
  /** Absent if there are no mutations. */
  private readonly mutated?: Admission;
  private readonly byName: ReadonlyMap<string, CompiledPolicy>;
  private readonly byEmittedName: ReadonlyMap<string, CompiledPolicy>;

  constructor(policies: readonly CompiledPolicy[]) {
    const emitted = withAllParts(policies);
    this.byEmittedName = new Map(emitted.map((policy) => [policy.manifest.metadata.name, policy]));
    this.byName = new Map(policies.map((policy) => [policy.definition.name, policy]));
    // A policy that only warns or audits refuses nothing.
    const denying = emitted.filter(isCompiledValidation).filter(({ bindings }) => bindings.some(validating.canDeny));
    const mutations = policies.filter(isCompiledMutation);
    this.unmutated = admissionOf(denying, AS_WRITTEN);
    if (mutations.length > 0) this.mutated = admissionOf([...mutations, ...denying], AS_WRITTEN);
  }

  /** `fixtures` are those of one policy. */
  check(fixtures: readonly Fixture[]): Overlap[] {
    const overlaps = new Map<string, Overlap>();
    for (const fixture of fixtures) {
      for (const denial of this.denialsOf(fixture)) {
        const { deniedBy } = denial;
        const { count = 0, warnings = [] } = overlaps.get(deniedBy) ?? {};
        overlaps.set(deniedBy, {
          policy: fixture.policy,
          deniedBy,
          count: count + 1,
          warnings: count < MOST_WARNINGS ? [...warnings, denial.warning()] : warnings,
        });
      }
    }
    return [...overlaps.values()];
  }

  private denialsOf(fixture: Fixture): FixtureDenial[] {
    const own = this.byName.get(fixture.policy);
    if (!own || fixture.expected.verdict !== 'allow') return [];
    const options = { cluster: clusterOf(fixture, own), isBrief: true };
    const unmutated = this.unmutated.trace(fixture.request, options);
    if (unmutated.response.allowed) return [];

    // A mutation may repair the request first.
    const { policies } = this.mutated?.trace(fixture.request, options) ?? unmutated;
    return policies.flatMap((trace): FixtureDenial | [] => {
      const other = this.byEmittedName.get(trace.policy.metadata.name)!;
      const { name } = other.definition;
      if (name === fixture.policy || fixture.expected.alsoDeniedBy.includes(name)) return [];
      // The other policy's params lie in its own folder, so their absence here says nothing.
      const denying = { ...trace, bindings: trace.bindings.filter(({ binding }) => validating.canDeny(binding)) };
      const [failure] = evaluationsOf(denying).flatMap(({ failures }) => failures);
      if (!failure) return [];
      const rule = failure.isError ? undefined : rulesOf(other)[failure.index];
      const message = rule ? `\`${rule.name}\` fails: ${failure.message}` : failure.message;
      return {
        deniedBy: name,
        warning: () => ({
          id: 'denied-elsewhere',
          severity: 'warning',
          message: `${fixture.policy}: "${fixture.name}" is allowed here, but the policy ${name} denies it`,
          span: fixture.span(),
          notes: [{ message, span: (rule ?? other).source }],
          help: `if that is intended, add \`alsoDeniedBy: ${name}\` to the fixture`,
        }),
      };
    });
  }
}
