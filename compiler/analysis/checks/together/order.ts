/** The server runs mutations in an order of its own, which can change from one day to the next. So no result may depend on it. */
import { sameJson, type JsonObject, type Note } from '#base';
import type { CompiledPolicy } from '#targets';
import { changeOf } from '#analysis/fixtures';
import { acceptanceHelp, accepts } from '../mutation/acceptance.js';
import { differenceNote } from '../mutation/difference.js';
import { evaluationsOf } from '../outcome.js';
import type { Probe } from '../trial.js';
import type { Gathering, LineUp } from './gathering.js';
import type { JointCheck, JointFinding } from './search.js';

const ID = 'order-dependent';

/** `isKnown` says that a conflict with this mutation has been found already. */
export function orderCheck(gathering: Gathering, isKnown: (other: string) => boolean): JointCheck {
  const { policy } = gathering.own;
  const { name } = policy.definition;
  const others = gathering.otherMutations.filter(
    (other) => !accepts(policy, ID, other.definition.name) && !accepts(other, ID, name),
  );

  /** The object that comes out, or else the server's reason for refusing the request. */
  const resultOf = (lineUp: LineUp, probe: Probe): JsonObject | string => {
    const { response, before, after } = lineUp.mutate(probe);
    if (!response.allowed) return response.status?.message ?? '';
    return before && after ? changeOf(before, after, probe.request, gathering.clusterFor(probe)).result : {};
  };

  const pairs = new Map<CompiledPolicy, LineUp[]>();
  const bothOrders = (other: CompiledPolicy): LineUp[] => {
    if (!pairs.has(other)) pairs.set(other, [gathering.lineUp([policy, other]), gathering.lineUp([other, policy])]);
    return pairs.get(other)!;
  };

  const compare = (other: CompiledPolicy, probe: Probe): JointFinding[] => {
    if (endAlike(bothOrders(other), probe)) return [];
    const otherName = other.definition.name;
    const [ownFirst, otherFirst] = bothOrders(other).map((pair) => resultOf(pair, probe)) as [
      JsonObject | string,
      JsonObject | string,
    ];
    let note: Note;
    if (typeof ownFirst === 'string') {
      if (typeof otherFirst === 'string') return [];
      note = { message: `with ${name} first, the request is denied: ${ownFirst}` };
    } else if (typeof otherFirst === 'string') {
      note = { message: `with ${otherName} first, the request is denied: ${otherFirst}` };
    } else {
      if (sameJson(ownFirst, otherFirst)) return [];
      note = differenceNote(`from ${name} first (-) to ${otherName} first (+)`, ownFirst, otherFirst);
    }
    return [
      {
        other: otherName,
        message: `${[name, otherName].sort().join(' and ')}: the result depends on which runs first, and the server leaves that to chance`,
        notes: [note, { message: `${otherName} is written here`, span: other.source }],
        help: `make them steps of one mutation, which run in order; or, ${acceptanceHelp(ID, otherName)}`,
      },
    ];
  };

  return (probe, only) => {
    if (only !== undefined)
      return others.flatMap((other) => (other.definition.name === only ? compare(other, probe) : []));
    // Two runs of them all rule out most requests. Only where those differ are the pairs tried.
    const open = others.filter((other) => !isKnown(other.definition.name));
    if (open.length === 0) return [];
    if (endAlike([gathering.first, gathering.last], probe)) return [];
    const [traces = []] = gathering.last.mutate(probe).passes;
    const matched = new Set(
      traces.flatMap((trace) => (evaluationsOf(trace).length > 0 ? trace.policy.metadata.name : [])),
    );
    return open.flatMap((other) => (matched.has(other.definition.name) ? compare(other, probe) : []));
  };
}

function endAlike(lineUps: readonly LineUp[], probe: Probe): boolean {
  const traces = lineUps.map((lineUp) => lineUp.mutate(probe));
  return traces.every(({ response, after }) => response.allowed && sameJson(after, traces[0]!.after));
}
