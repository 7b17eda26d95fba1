/** A mutation must not turn a request that the project's policies admit into one that they deny: its sender could do nothing about it. */
import type { MutationTrace } from '#targets';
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
    alone,
    first,
    last,
  } = gathering;
  const [validation, without] = [gathering.lineUp(validations), gathering.lineUp(otherMutations)];
  const denialsAfter = ({ response, request }: MutationTrace, probe: Probe): Denial[] =>
    response.allowed ? validation.denialsOf(probe, request) : [];

  const causedOn = (probe: Probe, byItself: readonly Denial[]): Denial[] => {
    const isDeniedWithout = (): boolean => denialsAfter(without.mutate(probe), probe).length > 0;
    // Among strict policies most requests are denied anyway, and this takes the fewest runs to see.
    if (validation.denialsOf(probe).length > 0 && isDeniedWithout()) return [];
    const chained =
      otherMutations.length === 0
        ? byItself
        : [first, last].flatMap((chain) => denialsAfter(chain.mutate(probe), probe));
    const denials = [...new Map(chained.map((denial) => [denial.policy, denial])).values()];
    if (denials.length === 0 || !isDeniedWithout()) return denials;
    // Where two mutations each cause the denial, taking one away does not end it.
    return denials.filter((denial) => byItself.some((each) => each.policy === denial.policy));
  };

  return (probe) => {
    const own = alone.mutate(probe);
    const { before, after } = own;
    const byItself = after === before ? [] : denialsAfter(own, probe);
    if (!before || !after || (byItself.length === 0 && (!triesChains || otherMutations.length === 0))) return [];
    return causedOn(probe, byItself).flatMap(({ policy: denier, message, span }) => {
      const other = denier.definition.name;
      if (accepts(policy, ID, other)) return [];
      const change = byItself.some((each) => each.policy === denier)
        ? differenceNote('it does this', before, after)
        : differenceNote('together with the other mutations it does this', before, last.mutate(probe).after ?? after);
      return {
        other,
        message: `${policy.definition.name}: it turns a request that is admitted into one that ${other} denies`,
        notes: [change, { message: `then ${message}`, span }],
        help: `make the step write what the rule allows; or, ${acceptanceHelp(ID, other)}`,
      };
    });
  };
}
