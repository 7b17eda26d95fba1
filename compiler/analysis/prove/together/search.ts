import type { Diagnostic, Note } from '#base';
import { MOST_TRIES_FOR_A_WITNESS, witnessOf } from '../generate/witness.js';
import { Trial, type Probe } from '../trial.js';
import type { Gathering } from './gathering.js';
import type { SourcedProbe } from './probes.js';

/** What a mutation and one other policy do wrong together. */
export interface JointFinding extends Pick<Diagnostic, 'id' | 'message' | 'help'> {
  /** The name of the other policy. */
  readonly other: string;
  readonly notes: readonly Note[];
}

/** The findings on one request. With `only`, those about other policies may be left out. */
export type JointCheck = (probe: Probe, only?: string) => JointFinding[];

/** Reports each other policy once, with the smallest fixture that shows the finding. `known` holds those reported so far. */
export function searchAmong(
  probes: Iterable<SourcedProbe>,
  check: JointCheck,
  { own: { policy }, rollout: { environment } }: Gathering,
  known: Set<string>,
): Diagnostic[] {
  const [trial, tries] = [new Trial(policy), new Map<string, number>()];
  const diagnostics: Diagnostic[] = [];
  for (const { probe, fixture } of probes) {
    for (let finding of check(probe)) {
      const { id, other } = finding;
      const key = `${id} ${other}`;
      if (known.has(key) || (tries.get(key) ?? 0) >= MOST_TRIES_FOR_A_WITNESS) continue;
      tries.set(key, (tries.get(key) ?? 0) + 1);
      const witness = witnessOf(`${id}, with ${other}`, probe, trial, (_, candidate) => {
        const again = check(candidate, other).find((each) => each.other === other);
        finding = again ?? finding;
        return again !== undefined;
      });
      if (!witness && !fixture) continue;
      known.add(key);
      const notes = [
        ...finding.notes,
        ...(environment === undefined ? [] : [{ message: `this happens in the environment ${environment}` }]),
        ...(fixture ? [{ message: `it was found on the request of "${fixture.name}"`, span: fixture.span() }] : []),
        ...(witness
          ? [{ message: `this fixture of ${policy.definition.name} shows it:\n${witness.text.trimEnd()}` }]
          : []),
      ];
      diagnostics.push({
        id,
        severity: 'error',
        message: finding.message,
        span: policy.source,
        notes,
        help: finding.help,
      });
    }
  }
  return diagnostics;
}
