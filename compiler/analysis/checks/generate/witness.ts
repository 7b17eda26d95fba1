/** Turns a generated request into a fixture to show: one that a server could send, and as small as it can be. */
import { documentOf, VapcError, type JsonObject } from '#base';
import { shapeOfResource } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';
import type { PolicyEvaluation } from '#targets';
import {
  Bases,
  declaredKindsOf,
  expandRequest,
  fixtureDocument,
  fixtureParts,
  fixtureText,
  Kinds,
  splitGrants,
} from '#analysis/fixtures';
import { isOnlyUpdated } from '../mutants/match-changes.js';
import { evaluationsOf } from '../outcome.js';
import type { Probe, TrialRun, Trial } from '../trial.js';
import { shapeFaultOf, typeFaultOf } from '../typing.js';
import { isPossibleProbe } from './possible.js';
import { shrink, SIDES } from './shrink.js';

/** A fixture's text, with the request that it expands to and what the policy does with that. */
export interface FixtureWitness {
  readonly name: string;
  readonly text: string;
  readonly probe: Probe;
  readonly run: TrialRun;
}

/** A finding is dropped once this many requests have shown it and a server could send none of them. */
export const MOST_TRIES_FOR_A_WITNESS = 20;

/**
 * The smallest fixture near `probe` of which `holds` is true, expecting what the policy now does.
 * Every candidate is read back as a short fixture first, so its text gives the same result once it is pasted.
 * Shrinking takes most of the time, and can be left out where it only matters that there is such a fixture.
 */
export function witnessOf(
  name: string,
  probe: Probe,
  trial: Trial,
  holds: (run: TrialRun, probe: Probe) => boolean,
  { shrinks = true } = {},
): FixtureWitness | undefined {
  const kinds = new Kinds(declaredKindsOf(trial.policy), [...probe.cluster, ...probe.ownCluster]);
  let shown: Pick<FixtureWitness, 'probe' | 'run'> | undefined;
  const shows = (candidate: Probe): boolean => {
    const request = readBack(candidate.request, trial, kinds);
    if (!request) return false;
    const settled = { ...candidate, request };
    const run = trial.run(settled);
    if (!holds(run, settled) || !isRealistic(settled, run, trial, kinds)) return false;
    shown = { probe: settled, run };
    return true;
  };
  const { request, ownCluster } = shows(probe) && shrinks ? shrink(probe, shows) : probe;
  if (!shown) return undefined;

  const objects = ownCluster.map(({ value }) => value as JsonObject);
  const { can, rest: cluster } = splitGrants(objects, request.userInfo?.username ?? '');
  return { ...shown, name, text: fixtureText({ name, request, outcome: shown.run.outcome, can, cluster }) };
}

/** The witness of the first request that has one. A request that was run before comes with its run. */
export function firstWitness(
  name: string,
  candidates: Iterable<Probe | { probe: Probe; run: TrialRun }>,
  trial: Trial,
  holds: (run: TrialRun, probe: Probe) => boolean,
): FixtureWitness | undefined {
  let tries = 0;
  for (const candidate of candidates) {
    const { probe, run } = 'run' in candidate ? candidate : { probe: candidate, run: trial.run(candidate) };
    if (!holds(run, probe)) continue;
    const witness = witnessOf(name, probe, trial, holds);
    if (witness !== undefined || ++tries === MOST_TRIES_FOR_A_WITNESS) return witness;
  }
  return undefined;
}

function readBack(request: AdmissionRequest, { policy }: Trial, kinds: Kinds): AdmissionRequest | undefined {
  const document = documentOf(fixtureDocument({ name: '', request, outcome: { verdict: 'allow' } }), policy.source);
  try {
    return expandRequest(document, fixtureParts(document, undefined), {
      bases: new Bases(),
      kinds,
      kubernetes: policy.kubernetes,
    });
  } catch (error) {
    if (error instanceof VapcError) return undefined;
    throw error;
  }
}

/** Whether a server could send the request, and it fits the policy's types. */
function isRealistic(probe: Probe, run: TrialRun, { policy }: Trial, { catalogue }: Kinds): boolean {
  const { request } = probe;
  if (typeFaultOf(policy, request) || !isPossibleProbe(probe, policy)) return false;
  const hasWrongParams = ({ inputs }: PolicyEvaluation): boolean =>
    !!shapeFaultOf('params', inputs.params, policy.shapes.params);
  if (evaluationsOf(run.trace).some(hasWrongParams)) return false;
  const served = catalogue.byResource(request.resource, request.subResource);
  if (!served) return request.operation === 'UPDATE' || !isOnlyUpdated(`/${request.subResource}`);
  const shape = shapeOfResource(served);
  return (
    served.operations.includes(request.operation) && SIDES.every((side) => !shapeFaultOf(side, request[side], shape))
  );
}
