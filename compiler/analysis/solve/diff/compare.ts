/** How the verdicts of each policy change from one set to another. */
import { isDeepStrictEqual } from 'node:util';
import { ownValue, type JsonObject } from '#base';
import type { AnyBindingManifest, BindingManifest, PolicyManifest } from '#k8s/api';
import type { CompiledValidation } from '#targets';
import type { PolicySet } from '#analysis/project';
import type { SolveOptions, PolicyWithBindings } from '../model/setting.js';
import { admitsMore } from '../questions.js';
import type { SolverAnswer } from '../search.js';
import type { Counterexample } from '../witness.js';
import { diffMutations } from './mutations.js';

/** Only a mutation is `different`. What it makes is then validated, so it may be looser or stricter as well. */
export type Relation = 'equivalent' | 'stricter' | 'looser' | 'both' | 'different' | 'unknown';

export interface Comparison {
  readonly relation: Relation;
  /** Each review has the response of the new version. */
  readonly newlyAllowed?: DiffExample;
  readonly newlyDenied?: DiffExample;
  /** A request of which the two versions of a mutation make different objects. */
  readonly mutatedOtherwise?: DiffExample;
  /** For which requests it holds that there is no other difference. */
  readonly bound?: string;
  /** Why it is unknown. */
  readonly reason?: string;
}

export interface DiffExample extends Pick<Counterexample, 'review' | 'request' | 'cluster'> {
  /** What the version that denies it says, or how the new version's object differs from the old one's. */
  readonly explanation: string;
}

export interface Difference extends Comparison {
  readonly policy: string;
  /** Set for a mutation, which may have the name of a validating policy. */
  readonly kind?: string;
  readonly change?: 'added' | 'removed';
  /** Set where neither version has a binding, and both were compared under this one. */
  readonly assumedBinding?: AnyBindingManifest;
}

export async function diffSets(before: PolicySet, after: PolicySet, options: SolveOptions): Promise<Difference[]> {
  const names = [before, after].flatMap(({ policies, bindings }) => [
    ...policies.map(({ manifest }) => manifest.metadata.name),
    ...bindings.map(({ manifest }) => manifest.spec.policyName),
  ]);
  const crds = [...before.objects, ...after.objects]
    .map(({ value }) => value as JsonObject)
    .filter(({ kind }) => kind === 'CustomResourceDefinition');
  const kubernetes = options.kubernetes ?? [before.kubernetes, after.kubernetes].sort()[1];
  const settled = { ...options, kubernetes, cluster: [...crds, ...(options.cluster ?? [])] };
  const differences: Difference[] = [];
  for (const name of [...new Set(names)].sort()) differences.push(await diffPolicy(name, before, after, settled));
  return [...differences, ...diffMutations(before, after, settled)];
}

async function diffPolicy(
  policy: string,
  before: PolicySet,
  after: PolicySet,
  options: SolveOptions,
): Promise<Difference> {
  const [old, next] = [before, after].map((set) => subjectIn(set, policy, options.cluster));
  const known = next ?? old;
  if (known === undefined || isDeepStrictEqual(essenceOf(old), essenceOf(next))) {
    const isSame =
      known || isDeepStrictEqual(...([before, after].map((set) => bindingsIn(set, policy)) as [unknown, unknown]));
    const reason = 'its bindings changed, but neither side holds the policy itself';
    return isSame
      ? { policy, relation: 'equivalent', bound: 'as it has not changed' }
      : { policy, relation: 'unknown', reason };
  }
  const assumedBinding = old?.bindings.length || next?.bindings.length ? undefined : plainBinding(old, known.manifest);
  // A policy that is not there does what one with no binding does.
  const [a, b] = [old, next].map((subject) =>
    subject ? { ...subject, ...(assumedBinding && { bindings: [assumedBinding] }) } : { ...known, bindings: [] },
  );
  const change = old === undefined ? 'added' : next === undefined ? 'removed' : undefined;
  return { policy, ...(await compare(a!, b!, options)), change, assumedBinding };
}

export async function compare(
  before: PolicyWithBindings,
  after: PolicyWithBindings,
  options: SolveOptions = {},
): Promise<Comparison> {
  // Both directions share the time limit. The first may not use it all up.
  const used = { seconds: 0 };
  const until = (upTo: number): SolveOptions => ({ ...options, sharedTime: { upTo, used } });
  const looser = await direction(after, before, until(2 / 3));
  const stricter = await direction(before, after, until(1));
  const [newlyAllowed, newlyDenied] = [exampleOf(looser, 0), exampleOf(stricter, 1)];
  const summaryOf = (status: SolverAnswer['status']): string | undefined =>
    [looser, stricter].flatMap((answer) => (answer.status === status && 'summary' in answer ? answer.summary : []))[0];
  const reason = summaryOf('unknown');
  if (reason !== undefined) return { relation: 'unknown', newlyAllowed, newlyDenied, reason };
  const relation = newlyAllowed ? (newlyDenied ? 'both' : 'looser') : newlyDenied ? 'stricter' : 'equivalent';
  return { relation, newlyAllowed, newlyDenied, bound: summaryOf('never') };
}

/** The param objects that are given are tried first. Unless they are what changed, any others could follow. */
async function direction(
  admitting: PolicyWithBindings,
  denying: PolicyWithBindings,
  options: SolveOptions,
): Promise<SolverAnswer> {
  const sides = [admitting, denying];
  if (sides.every(({ params }) => params === undefined)) return admitsMore(admitting, denying, options);
  const asGiven = (side: PolicyWithBindings): PolicyWithBindings => ({ ...side, params: side.params ?? [] });
  const answer = await admitsMore(asGiven(admitting), asGiven(denying), options);
  if (answer.status !== 'never') return answer;
  if (sides.every(({ manifest }) => manifest.spec.paramKind) && !isDeepStrictEqual(admitting.params, denying.params)) {
    return { ...answer, summary: `${answer.summary}, with the params that are given` };
  }
  return admitsMore({ ...admitting, params: undefined }, { ...denying, params: undefined }, options);
}

function exampleOf(answer: SolverAnswer, newVersion: 0 | 1): DiffExample | undefined {
  if (answer.status !== 'found') return undefined;
  const { review, request, cluster, traces } = answer.witness;
  const response = traces[newVersion]!.response as unknown as JsonObject;
  return { review: { ...review, response }, request, cluster, explanation: traces[1]!.response.status!.message };
}

function bindingsIn({ bindings }: PolicySet, name: string): BindingManifest[] {
  return bindings.map(({ manifest }) => manifest).filter(({ spec }) => spec.policyName === name);
}

function subjectIn(set: PolicySet, name: string, cluster: readonly JsonObject[] = []): PolicyWithBindings | undefined {
  const loaded = set.policies.find(({ manifest }) => manifest.metadata.name === name);
  if (loaded === undefined) return undefined;
  const { paramKind } = loaded.manifest.spec;
  const params = [...set.objects.map(({ value }) => value as JsonObject), ...cluster].filter(
    (object) =>
      ownValue(object, 'kind') === paramKind?.kind && ownValue(object, 'apiVersion') === paramKind?.apiVersion,
  );
  const subject = {
    ...(loaded.compiled as CompiledValidation | undefined),
    manifest: loaded.manifest,
    bindings: bindingsIn(set, name),
  };
  return params.length > 0 ? { ...subject, params } : subject;
}

function essenceOf(subject: PolicyWithBindings | undefined): unknown {
  return subject && [subject.manifest.spec, subject.bindings.map(({ spec }) => spec), subject.params];
}

function plainBinding(
  old: PolicyWithBindings | undefined,
  { metadata: { name }, spec }: PolicyManifest,
): BindingManifest {
  const paramRef = { selector: {}, parameterNotFoundAction: 'Deny' as const };
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name },
    spec: {
      policyName: name,
      validationActions: ['Deny'],
      ...((spec.paramKind ?? old?.manifest.spec.paramKind) && { paramRef }),
    },
  };
}
