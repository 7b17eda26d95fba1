/** All that is checked of a policy together with the others. The result is plain JSON, and depends only on the arguments. */
import { stringifyJson, type Diagnostic, type Json } from '#base';
import { isCompiledMutation, partsOf, targetOf, type CompiledPolicy } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { denialCheck } from './denial.js';
import { AS_WRITTEN, Gathering, type PolicyWithFixtures, type Rollout } from './gathering.js';
import { orderCheck } from './order.js';
import { probesWith } from './probes.js';
import { ConflictSearch, type Conflicts } from './search.js';

export interface JointResult {
  /** For each fixture, why its `then` does not hold. */
  readonly failures: readonly (readonly Diagnostic[])[];
  readonly diagnostics: readonly Diagnostic[];
  /** The other policies that the diagnostics are about. */
  readonly conflicts: readonly Conflicts[];
}

export interface JointOptions {
  readonly environments: readonly Rollout[];
  /** Only the fixtures are tried, and no other request. */
  readonly fixturesOnly: boolean;
  /** For a caller that needs only the `conflicts`. It saves the time to find a small fixture for each. */
  readonly onlyNames?: boolean;
}

/**
 * How many requests are tried beside the fixtures. The mutations that can meet share these among them, so that twice as
 * many mutations do not take four times as long.
 */
const REQUESTS = { withAllMutations: 120, withOneMutation: 600, least: 3 };

/** `neighbours` are the policies whose resources overlap with those of `own`. */
export function checkTogether(
  own: PolicyWithFixtures,
  neighbours: readonly PolicyWithFixtures[],
  { environments, fixturesOnly, onlyNames = false }: JointOptions,
): JointResult {
  const asWritten = new Gathering(own, neighbours, AS_WRITTEN);
  const failures = chainFailuresOf(asWritten);
  if (!isCompiledMutation(own.policy)) return { failures, diagnostics: [], conflicts: [] };

  const mutations = neighbours.filter(({ policy }) => isCompiledMutation(policy));
  const validations = neighbours.filter(({ policy }) => !isCompiledMutation(policy));
  const share = (count: number): number =>
    fixturesOnly ? 0 : Math.max(REQUESTS.least, Math.floor(count / (mutations.length + 1)));
  const order = new ConflictSearch('order-dependent', own.policy, onlyNames);
  const denial = new ConflictSearch('mutation-denied', own.policy, onlyNames);
  const tried = new Set<string>();
  for (const rollout of [AS_WRITTEN, ...environments]) {
    const gathering = rollout === AS_WRITTEN ? asWritten : new Gathering(own, neighbours, rollout);
    // Most environments change nothing that matters to a check.
    const isNew = (check: string, policies: readonly CompiledPolicy[]): boolean =>
      tried.size < tried.add(check + effectOf(policies, rollout)).size;
    if (mutations.length > 0 && order.isOpen && isNew('order', [own.policy, ...gathering.otherMutations])) {
      const probes = probesWith(gathering, mutations, share(REQUESTS.withAllMutations));
      order.search(probes, orderCheck(gathering, order.has), rollout);
    }
    const canDeny = gathering.validations.some((policy) => denyingBindingsOf(policy, rollout).length > 0);
    if (canDeny && denial.isOpen && isNew('denial', gathering.members)) {
      for (const triesChains of mutations.length > 0 ? [false, true] : [false]) {
        const probes = probesWith(
          gathering,
          validations,
          share(triesChains ? REQUESTS.withAllMutations : REQUESTS.withOneMutation),
        );
        denial.search(probes, denialCheck(gathering, triesChains), rollout);
      }
    }
  }
  return {
    failures,
    diagnostics: [...order.diagnostics(), ...denial.diagnostics()],
    conflicts: [order.conflicts(), denial.conflicts()].filter(({ others }) => others.length > 0),
  };
}

function denyingBindingsOf(policy: CompiledPolicy, { manifestsOf }: Rollout): CompiledPolicy['bindings'] {
  return partsOf(policy)
    .flatMap((part) => manifestsOf(part).bindings)
    .filter(targetOf(policy.manifest).canDeny);
}

/** The same text for two rollouts in which these policies act alike. */
function effectOf(policies: readonly CompiledPolicy[], rollout: Rollout): string {
  const bindings = policies.flatMap((policy) => denyingBindingsOf(policy, rollout));
  const effects = bindings.map(({ spec }) => [spec.policyName, spec.paramRef, spec.matchResources]);
  const hasParams = bindings.some(({ spec }) => spec.paramRef);
  return JSON.stringify(effects) + stringifyJson(hasParams ? rollout.params.map(({ value }): Json => value) : []);
}

/** A fixture's `then` has to hold with the mutations in either order. */
function chainFailuresOf(gathering: Gathering): Diagnostic[][] {
  const { own, members } = gathering;
  const isStated = ({ expected }: Fixture): boolean => expected.finallyDeniedBy !== undefined;
  const orders = own.fixtures.some(isStated) ? [members, members.toReversed()] : [];
  const lineUps = orders.map((order) => gathering.lineUp(order, true));
  const describe = (names: readonly string[]): string =>
    names.length === 0 ? 'admitted' : `denied by ${names.toSorted().join(', ')}`;
  return own.fixtures.map((fixture): Diagnostic[] => {
    const { finallyDeniedBy } = fixture.expected;
    for (const lineUp of finallyDeniedBy ? lineUps : []) {
      const denials = lineUp.denialsOf(fixture);
      const [expected, happened] = [finallyDeniedBy!, denials.map(({ policy }) => policy.definition.name)].map(
        describe,
      );
      if (expected === happened) continue;
      const notes = [
        { message: `expected: after all mutations, ${expected}` },
        { message: `happened: ${happened}` },
        ...denials.map(({ message, span }) => ({ message, span })),
      ];
      return [
        {
          id: 'fixture-failed',
          severity: 'error',
          message: `${fixture.policy}: "${fixture.name}" does not hold`,
          span: fixture.span(),
          notes,
        },
      ];
    }
    return [];
  });
}
