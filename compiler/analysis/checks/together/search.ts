/** Collects the policies with which one mutation conflicts. */
import type { Diagnostic, Note } from '#base';
import type { CompiledPolicy } from '#targets';
import { MOST_TRIES_FOR_A_WITNESS, witnessOf } from '../generate/witness.js';
import { acceptsAll } from '../mutation/acceptance.js';
import { Trial, type Probe } from '../trial.js';
import type { Rollout } from './gathering.js';
import type { SourcedProbe } from './probes.js';

/** What a mutation and one other policy do wrong together. */
export interface JointFinding extends Pick<Diagnostic, 'message' | 'help'> {
  /** The name of the other policy. */
  readonly other: string;
  readonly notes: readonly Note[];
}

/** The findings on one request. With `only`, those about other policies may be left out. */
export type JointCheck = (probe: Probe, only?: string) => JointFinding[];

export interface Conflicts {
  readonly id: 'order-dependent' | 'mutation-denied';
  readonly others: readonly string[];
  /** Set if the search ended early, so that there may be more. */
  readonly isCutShort: boolean;
}

/**
 * Among a hundred mutations, thousands of pairs can conflict. So only the first few conflicts of a mutation are shown
 * in full, the next are named, and then the search ends: the build has failed by then.
 */
const [MOST_SHOWN, MOST_NAMED] = [2, 12];

const SUMMARIES = {
  'order-dependent': 'its result also depends on whether it runs before or after',
  'mutation-denied': 'it also turns admitted requests into ones that are denied by',
};

export class ConflictSearch {
  private readonly others = new Set<string>();
  private readonly shown: Diagnostic[] = [];
  private readonly trial: Trial;

  constructor(
    private readonly id: Conflicts['id'],
    private readonly policy: CompiledPolicy,
    private readonly onlyNames: boolean,
  ) {
    this.trial = new Trial(policy);
  }

  /** Whether there is anything left to look for. */
  get isOpen(): boolean {
    return this.others.size < MOST_NAMED && !acceptsAll(this.policy, this.id);
  }

  readonly has = (other: string): boolean => this.others.has(other);

  /** Takes each other policy once. A generated request counts only if a server could send it. */
  search(probes: Iterable<SourcedProbe>, check: JointCheck, { environment }: Rollout): void {
    const tries = new Map<string, number>();
    for (const sourced of probes) {
      if (!this.isOpen) return;
      for (const finding of check(sourced.probe)) {
        const { other } = finding;
        if (!this.isOpen || this.has(other) || (tries.get(other) ?? 0) >= MOST_TRIES_FOR_A_WITNESS) continue;
        tries.set(other, (tries.get(other) ?? 0) + 1);
        this.take(finding, sourced, check, environment);
      }
    }
  }

  conflicts(): Conflicts {
    return { id: this.id, others: [...this.others], isCutShort: this.others.size >= MOST_NAMED };
  }

  diagnostics(): Diagnostic[] {
    const { id, others, isCutShort } = this.conflicts();
    const rest = others.slice(this.shown.length);
    if (rest.length === 0) return this.shown;
    const summary: Diagnostic = {
      id,
      severity: 'error',
      message: `${this.policy.definition.name}: ${SUMMARIES[id]} ${rest.join(', ')}`,
      span: this.policy.source,
      notes: isCutShort ? [{ message: `vapc stopped looking after ${others.length}, so there may be more` }] : [],
      help: `each is shown in full once the others are mended or accepted; \`accept: { '${id}': 'the reason' }\` accepts them all`,
    };
    return [...this.shown, summary];
  }

  private take(first: JointFinding, { probe, fixture }: SourcedProbe, check: JointCheck, environment?: string): void {
    const { id, policy } = this;
    const { other } = first;
    const isShown = !this.onlyNames && this.shown.length < MOST_SHOWN;
    if (fixture && !isShown) return void this.others.add(other);

    let finding = first;
    const stillHolds = (_: unknown, candidate: Probe): boolean => {
      const again = check(candidate, other).find((each) => each.other === other);
      finding = again ?? finding;
      return again !== undefined;
    };
    const witness = witnessOf(`${id}, with ${other}`, probe, this.trial, stillHolds, { shrinks: isShown });
    if (!witness && !fixture) return;
    this.others.add(other);
    if (!isShown) return;
    const notes = [
      ...finding.notes,
      ...(environment === undefined ? [] : [{ message: `this happens in the environment ${environment}` }]),
      ...(fixture ? [{ message: `it was found on the request of "${fixture.name}"`, span: fixture.span() }] : []),
      ...(witness
        ? [{ message: `this fixture of ${policy.definition.name} shows it:\n${witness.text.trimEnd()}` }]
        : []),
    ];
    this.shown.push({
      id,
      severity: 'error',
      message: finding.message,
      span: policy.source,
      notes,
      help: finding.help,
    });
  }
}
