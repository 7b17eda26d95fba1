/** Turns a generated request into a fixture to show: one that a server could send, and as small as it can be. */
import type { AdmissionRequest } from '../../admission/review.js';
import type { UserInfo } from '../../api/context.js';
import { systemGroups, user } from '../../api/identities.js';
import { VapcError } from '../../diagnostics/diagnostic.js';
import { Bases } from '../../fixtures/bases.js';
import { withValueAt } from '../../fixtures/changes.js';
import { splitGrants } from '../../fixtures/grants.js';
import { DEFAULT_IDENTITY } from '../../fixtures/identity.js';
import { declaredKindsOf, Kinds } from '../../fixtures/kinds.js';
import { expandRequest, fixtureParts } from '../../fixtures/short-form.js';
import { fixtureDocument, fixtureText } from '../../fixtures/write.js';
import { documentOf, valueAt, type Path } from '../../input/document.js';
import { builtinShape } from '../../schema/builtin.js';
import { shapeOfResource } from '../../schema/resource-shape.js';
import { isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { isOnlyUpdated } from '../mutation/match-changes.js';
import { evaluationsOf } from '../outcome.js';
import type { Probe, Run, Trial } from '../trial.js';
import { shapeFaultOf, targetIndexOf, typeFaultOf } from '../typing.js';
import { isPossible } from './possible.js';

/** A fixture's text, with the request that it expands to and what the policy does with that. */
export interface Witness {
  readonly name: string;
  readonly text: string;
  readonly probe: Probe;
  readonly run: Run;
}

/** A finding that only unrealistic requests show is given up after so many. */
export const MOST_TRIES_FOR_A_WITNESS = 20;
const MOST_ATTEMPTS = 500;
const SERVER_METADATA = ['uid', 'resourceVersion', 'creationTimestamp'];
const SIDES = ['object', 'oldObject'] as const;

/** What shapes call optional, and a server or a reader would miss. */
const KEPT =
  /^(apiVersion|kind|metadata|metadata\.(name|namespace))$|^spec\.(selector\b|template\.metadata($|\.labels))/;

/**
 * The smallest fixture near `probe` of which `holds` is true, expecting what the policy now does.
 * Every candidate is read back as a short fixture first, so its text gives the same result once it is pasted.
 */
export function witnessOf(
  name: string,
  probe: Probe,
  trial: Trial,
  holds: (run: Run, probe: Probe) => boolean,
): Witness | undefined {
  const kinds = new Kinds(declaredKindsOf(trial.policy), [...probe.cluster, ...probe.ownCluster]);
  let attempts = 0;
  const attempt = (candidate: Probe): Pick<Witness, 'probe' | 'run'> | undefined => {
    const request = attempts++ < MOST_ATTEMPTS ? readBack(candidate.request, trial, kinds) : undefined;
    if (!request) return undefined;
    const settled = { ...candidate, request };
    const run = trial.run(settled);
    return holds(run, settled) && isRealistic(request, run, trial, kinds) ? { probe: settled, run } : undefined;
  };
  let [best, shown] = [probe, attempt(probe)];
  if (!shown) return undefined;

  const adopt = (changes: Partial<AdmissionRequest>, ownCluster = best.ownCluster): boolean => {
    const candidate = { cluster: best.cluster, ownCluster, request: { ...best.request, ...changes } };
    const result = attempt(candidate);
    if (result) [best, shown] = [candidate, result];
    return result !== undefined;
  };
  const without = (path: Path, sides: readonly (typeof SIDES)[number][]): boolean => {
    const holding = sides.filter((side) => valueAt(best.request[side], path) !== undefined);
    return (
      holding.length > 0 &&
      adopt(Object.fromEntries(holding.map((side) => [side, withValueAt(best.request[side], path, undefined)])))
    );
  };
  const shrink = (side: (typeof SIDES)[number], path: Path): void => {
    const value = valueAt(best.request[side], path);
    const steps = Array.isArray(value) ? [...value.keys()].reverse() : isJsonObject(value) ? Object.keys(value) : [];
    for (const inner of steps.map((step) => [...path, step])) {
      const isGone =
        !KEPT.test(inner.join('.')) &&
        ((best.request.operation === 'UPDATE' && without(inner, SIDES)) || without(inner, [side]));
      if (!isGone) shrink(side, inner);
    }
  };

  for (const document of best.ownCluster)
    adopt(
      {},
      best.ownCluster.filter((other) => other !== document),
    );
  simplerUsers(best.request.userInfo).some((userInfo) => adopt({ userInfo }));
  adopt(
    {},
    best.ownCluster.map((document) => ({ ...document, value: withoutServerMetadata(document.value) })),
  );
  adopt({ dryRun: false, options: undefined });
  if (best.request.operation === 'UPDATE' && !best.request.subResource)
    adopt({ operation: 'CREATE', oldObject: null, options: undefined });
  for (const side of SIDES) shrink(side, []);
  const { can, rest: cluster } = splitGrants(
    best.ownCluster.map(({ value }) => value as JsonObject),
    best.request.userInfo?.username ?? '',
  );
  return {
    ...shown,
    name,
    text: fixtureText({ name, request: best.request, outcome: shown.run.outcome, can, cluster }),
  };
}

/** The witness of the first request that has one. A request that was run before comes with its run. */
export function firstWitness(
  name: string,
  candidates: Iterable<Probe | { probe: Probe; run: Run }>,
  trial: Trial,
  holds: (run: Run, probe: Probe) => boolean,
): Witness | undefined {
  let tries = 0;
  for (const candidate of candidates) {
    const { probe, run } = 'run' in candidate ? candidate : { probe: candidate, run: trial.run(candidate) };
    if (!holds(run, probe)) continue;
    const witness = witnessOf(name, probe, trial, holds);
    if (witness !== undefined || ++tries === MOST_TRIES_FOR_A_WITNESS) return witness;
  }
  return undefined;
}

/** Nobody in particular, or else the same user with the groups in the order that `as` gives. */
function simplerUsers({ username = '', groups = [] }: AdmissionRequest['userInfo'] = {}): UserInfo[] {
  const own = groups.filter((group) => group !== systemGroups.authenticated);
  return [DEFAULT_IDENTITY, ...(own.includes(systemGroups.unauthenticated) ? [] : [user(username, { groups: own })])];
}

function withoutServerMetadata(object: Json): Json {
  return SERVER_METADATA.reduce((rest, key) => withValueAt(rest, ['metadata', key], undefined) ?? rest, object);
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

function isRealistic(request: AdmissionRequest, run: Run, { policy }: Trial, { catalogue }: Kinds): boolean {
  if (typeFaultOf(policy, request) || request.userInfo?.username === '') return false;
  const inputs = evaluationsOf(run.trace).map((evaluation) => evaluation.inputs);
  if (inputs.some(({ params }) => shapeFaultOf('params', params, policy.shapes.params))) return false;
  if (inputs.some(({ namespaceObject }) => !isPossible(namespaceObject, { kind: 'any' }, undefined, true)))
    return false;
  const served = catalogue.byResource(request.resource, request.subResource);
  if (
    served
      ? !served.operations.includes(request.operation)
      : isOnlyUpdated(`/${request.subResource}`) && request.operation !== 'UPDATE'
  )
    return false;
  const shape = (served && shapeOfResource(served)) ?? policy.shapes.resources[targetIndexOf(policy, request)];
  const isBuiltin = builtinShape(request.kind) !== undefined;
  const fits = (object: Json): boolean =>
    !shapeFaultOf('object', object, shape) &&
    isPossible(object, shape ?? { kind: 'any' }, served?.schema as Json | undefined, isBuiltin);
  return SIDES.every((side) => !request[side] || fits(request[side]));
}
