/** A mutation must not turn a request that the project's policies admit into one that they deny: its sender could do nothing about it. */
import { acceptanceHelp, accepts } from '../mutation/acceptance.js';
import { differenceNote } from '../mutation/difference.js';
import type { Probe } from '../trial.js';
import type { Denial, Gathering } from './gathering.js';
import type { JointCheck } from './search.js';

const ID = 'mutation-denied';

/**
 * Some denials come about only where another mutation acts too. With `triesChains` those are looked for, which takes
 * a run of all the mutations on every request.
 */
export function denialCheck(gathering: Gathering, triesChains: boolean): JointCheck {
  const {
    own: { policy },
    otherMutations,
    validations,
  } = gathering;
  const [alone, unmutated] = [gathering.lineUp([policy]), gathering.lineUp(validations)];
  const without = gathering.lineUp([...otherMutations, ...validations]);
  const chains = [
    [policy, ...otherMutations],
    [...otherMutations, policy],
  ].map((order) => gathering.lineUp([...order, ...validations]));

  const causedOn = (probe: Probe, byItself: readonly Denial[]): Denial[] => {
    const chained = otherMutations.length === 0 ? byItself : chains.flatMap((chain) => chain.denialsOf(probe));
    const denials = [...new Map(chained.map((denial) => [denial.policy, denial])).values()];
    if (denials.length === 0 || without.denialsOf(probe).length === 0) return denials;
    // Where two mutations each cause the denial, taking one away does not end it.
    if (unmutated.denialsOf(probe).length > 0) return [];
    return denials.filter((denial) => byItself.some((each) => each.policy === denial.policy));
  };

  return (probe) => {
    const { before, after, request } = alone.mutate(probe);
    const byItself = after === before ? [] : unmutated.denialsOf(probe, request);
    if (!before || !after || (byItself.length === 0 && (!triesChains || otherMutations.length === 0))) return [];
    return causedOn(probe, byItself).flatMap(({ policy: denier, message, span }) => {
      const other = denier.definition.name;
      if (!validations.includes(denier) || accepts(policy, ID, other)) return [];
      const isShared = !byItself.some((each) => each.policy === denier);
      const made = isShared ? (chains[1]!.mutate(probe).after ?? after) : after;
      return {
        id: ID,
        other,
        message: `${policy.definition.name}: it turns a request that is admitted into one that ${other} denies`,
        notes: [
          differenceNote(isShared ? 'together with the other mutations it does this' : 'it does this', before, made),
          { message: `then ${message}`, span },
        ],
        help: `make the step write what the rule allows; or, ${acceptanceHelp(ID, other)}`,
      };
    });
  };
}
