/**
 * Picks a policy's examples from its fixtures. What a fixture expects is not trusted: each is run against the manifests
 * that are described, since an environment can have other actions, params and exceptions.
 */
import { isDeepStrictEqual } from 'node:util';
import { changesBetween, describeChanges, isJsonObject, ownValue, type Document, type JsonObject } from '#base';
import type { ValidationAction } from '#k8s/api';
import { NAMESPACE_NAME_LABEL, type AdmissionRequest, type Cluster } from '#k8s/admission';
import { Admission, expressionAt, policyGroupsOf, type CompiledPolicy } from '#targets';
import { DEFAULT_IDENTITY, splitGrants, type Fixture } from '#analysis/fixtures';
import { clusterOf, evaluationsOf } from '#analysis/checks';
import type { Unit } from '#tools/emit';
import { describeObject, mapAt, tracesOf, violationsIn, wordsOf, type ApiObject } from '#tools/cluster';
import { excerptOf } from './excerpt.js';
import { code, listed } from './markdown.js';
import { SecretHider } from './secrets.js';

export interface Example extends Verdict {
  /** The fixture's. */
  readonly name: string;
  /** Markdown: what else than the object the outcome may rest on, such as who asks. */
  readonly circumstances: readonly string[];
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  /** What a mutation changes. */
  readonly diff: readonly string[];
}

interface Verdict {
  readonly outcome: 'allowed' | 'changed' | ValidationAction;
  readonly failures: readonly { readonly rule: string; readonly message: string }[];
}

interface Run extends Verdict {
  /** Set for a mutation: the object before it, and after it. */
  readonly change?: readonly [JsonObject, JsonObject];
}

interface Candidate extends Run {
  readonly fixture: Fixture;
  readonly cluster: Cluster;
}

const STRONGEST_FIRST = ['Deny', 'Warn', 'Audit', 'changed'] as const;

/** Comparing every pair would take long for a policy with hundreds of fixtures. */
const MOST_COMPARED = 30;

/** The allowed and the refused fixture that are most alike, so that the difference shows the rule. */
export function examplesOf(
  policy: CompiledPolicy,
  units: readonly Unit[],
  fixtures: readonly Fixture[],
  params: readonly Document[],
): Example[] {
  const admission = new Admission({ ...policyGroupsOf(units), kubernetes: policy.kubernetes });
  const withParams = new Map(fixtures.map(({ cluster }) => [cluster, [...cluster, ...params]]));
  const candidates = fixtures.flatMap((fixture): Candidate[] => {
    const cluster = clusterOf(
      { cluster: withParams.get(fixture.cluster)!, ownCluster: [...fixture.ownCluster] },
      policy,
    );
    const run = runOf(admission, units, fixture.request, cluster);
    return run ? [{ ...run, fixture, cluster }] : [];
  });
  const having = (outcome: Run['outcome'] | undefined): Candidate[] =>
    candidates.filter((each) => each.outcome === outcome).slice(0, MOST_COMPARED);
  const affected = having(STRONGEST_FIRST.find((outcome) => having(outcome).length > 0));
  const allowed = policy.manifest.kind === 'MutatingAdmissionPolicy' ? [] : having('allowed');

  const pairs = allowed.flatMap((first) => affected.map((second) => [first, second]));
  const choices = pairs.length > 0 ? pairs : [...allowed, ...affected].map((only) => [only]);
  const costs = choices.map(costOf);
  const chosen = choices[costs.indexOf(Math.min(...costs))] ?? [];
  const exampleOf = (candidate: Candidate, refused?: Example): Example => {
    const { fixture, cluster, change } = candidate;
    const other = chosen.find((each) => each !== candidate)?.fixture.request;
    const hasSameOutcome = (request: AdmissionRequest): boolean =>
      summaryOf(runOf(admission, units, request, cluster)) === summaryOf(candidate);
    const excerpt = excerptOf(fixture.request, {
      other,
      shown: refused?.object ?? refused?.oldObject,
      cluster,
      hasSameOutcome,
    });
    const { object, oldObject } = fixture.request;
    const known = [...withParams.get(fixture.cluster)!, ...fixture.ownCluster].map(({ value }) => value);
    const hider = new SecretHider([object, oldObject, ...(change ?? []), ...known]);
    return {
      outcome: candidate.outcome,
      name: hider.text(fixture.name),
      circumstances: circumstancesOf(candidate, units),
      object: excerpt.object && hider.object(excerpt.object),
      oldObject: excerpt.oldObject && hider.object(excerpt.oldObject),
      failures: candidate.failures.map(({ rule, message }) => ({ rule, message: hider.text(message) })),
      diff: change ? describeChanges(changesBetween(hider.object(change[0]), hider.object(change[1]))) : [],
    };
  };
  const last = chosen.slice(-1).map((candidate) => exampleOf(candidate));
  return [...chosen.slice(0, -1).map((candidate) => exampleOf(candidate, last[0])), ...last];
}

/** Undefined if no rule ran, or one gave an error: neither makes an example. */
function runOf(
  admission: Admission,
  units: readonly Unit[],
  request: AdmissionRequest,
  cluster: Cluster,
): Run | undefined {
  const whole = admission.trace(request, { cluster });
  const traces = tracesOf(whole);
  const outcomes = traces.flatMap((trace) => evaluationsOf(trace).map(({ outcome }) => outcome));
  const isMisconfigured = traces.some((trace) => [trace, ...trace.bindings].some(({ error }) => error !== undefined));
  if (isMisconfigured || outcomes.includes('error') || outcomes.every((outcome) => outcome === 'skipped'))
    return undefined;

  const { before, after } = whole.mutation ?? {};
  if (before && after && before !== after) return { outcome: 'changed', failures: [], change: [before, after] };
  const violations = traces.flatMap((trace) => {
    const { policy } = units.find(({ manifest }) => manifest.metadata.name === trace.policy.metadata.name)!;
    return violationsIn(trace).map(({ index = 0, action, message }) => {
      return { action, rule: expressionAt(policy, { role: 'rule', index })?.name ?? '', message };
    });
  });
  const outcome = STRONGEST_FIRST.find((strongest) => violations.some(({ action }) => action === strongest));
  const failures = violations
    .filter(({ action }) => action === outcome)
    .map(({ rule, message }) => ({ rule, message }));
  return { outcome: outcome ?? 'allowed', failures };
}

function summaryOf(run: Run | undefined): string {
  const changes = run?.change && describeChanges(changesBetween(...run.change));
  return JSON.stringify([run?.outcome, run?.failures, changes]);
}

/** Low for a pair that differs little and only in its object, needs nothing else in the cluster, and breaks one rule. */
function costOf(chosen: readonly Candidate[]): number {
  const requests = chosen.map(({ fixture }) => fixture.request);
  const [first, second] = [requests[0]!, requests.at(-1)!];
  const objectsOf = ({ object = null, oldObject = null }: AdmissionRequest): JsonObject => ({ object, oldObject });
  const characters = describeChanges(changesBetween(objectsOf(first), objectsOf(second))).join('').length;
  const occasions = new Set(
    requests.map(({ kind, operation, namespace, userInfo }) => JSON.stringify([kind, operation, namespace, userInfo])),
  );
  const extras = chosen.map(
    ({ fixture, failures }) => fixture.ownCluster.length + failures.length + (fixture.request.oldObject ? 1 : 0),
  );
  return characters + 1000 * occasions.size + 200 * extras.reduce((sum, count) => sum + count);
}

function circumstancesOf({ fixture: { request, ownCluster }, cluster }: Candidate, units: readonly Unit[]): string[] {
  const reads = (word: string): boolean => units.some(({ manifest }) => wordsOf(manifest).has(word));
  const { operation, resource, subResource, namespace, userInfo: { username = '', groups = [] } = {} } = request;
  const isSomeoneSpecial =
    (reads('userInfo') || reads('authorizer')) && !isDeepStrictEqual(request.userInfo, DEFAULT_IDENTITY);
  const ownGroups = groups.filter((group) => group !== 'system:authenticated').map(code);
  const { can, rest } = splitGrants(ownCluster.map(({ value }) => value).filter(isJsonObject), username);
  const others = (rest as ApiObject[]).map(({ kind, metadata }) => code(describeObject(kind, metadata)));

  // Of the namespace's labels, only those are named that a selector or a rule mentions.
  const specs = JSON.stringify(
    units.flatMap(({ manifest, bindings }) => [manifest, ...bindings].map(({ spec }) => spec)),
  );
  const inNamespace = cluster
    .objectsOf('v1', 'Namespace')
    .find((each) => ownValue(each['metadata'], 'name') === namespace);
  const labels = Object.entries(mapAt(inNamespace, 'metadata', 'labels'))
    .filter(
      ([key]) =>
        key !== NAMESPACE_NAME_LABEL &&
        (specs.includes(`"${key}"`) || (reads('namespaceObject') && specs.includes(key))),
    )
    .map(([key, value]) => code(`${key}=${value as string}`));
  return [
    operation === 'DELETE' && 'deleting it',
    subResource && `through ${code(`${resource.resource}/${subResource}`)}`,
    isSomeoneSpecial && `as ${code(username)}${ownGroups.length > 0 ? `, in ${listed(ownGroups, 'and')}` : ''}`,
    can.length > 0 &&
      `with the right to ${listed(
        can.map((right) => code(`${right.verb} ${right.resource ?? right.path}`)),
        'and',
      )}`,
    labels.length > 0 && `in a namespace labelled ${listed(labels, 'and')}`,
    others.length > 0 && `with its own ${listed(others, 'and')}`,
  ].flatMap((part) => part || []);
}
