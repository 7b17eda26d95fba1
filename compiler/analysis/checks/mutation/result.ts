/** Whether the server would take the object that a mutation makes. It validates an object only after mutation. */
import { describePath, sameJson, valueAt, type JsonObject } from '#base';
import { builtinShape, mismatches, shapeOfResource, withAddedItemsLast } from '#k8s/schema';
import { stepsOf, type CompiledPolicy } from '#targets';
import { changeOf } from '#analysis/fixtures';
import type { RunFault } from '../faults.js';
import { certainFlawOf, type ObjectFlaw } from '../generate/flaws.js';
import { evaluationsOf } from '../outcome.js';
import type { MutationRun } from '../trial.js';
import { shapeFaultOf, targetIndexOf } from '../typing.js';
import { differenceNote } from './difference.js';
import { immutablePodFieldOf, podSpecFlawOf } from './pod-rules.js';

/** Says what is wrong with an object, if anything is. It gets the object as a step left it, and as it would be stored. */
type Judge = (mutated: JsonObject, stored: JsonObject) => string | undefined;

const POD_SPECS = [
  ['spec'],
  ['template', 'spec'],
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
];

export function resultFaultsOf(run: MutationRun, policy: CompiledPolicy): RunFault[] {
  const { mutation, request, cluster, outcome } = run;
  const { change } = outcome;
  if (!change) return [];
  const checks = [
    {
      id: 'invalid-result',
      judge: schemaJudge(run, policy),
      verb: 'makes an object that does not fit its kind',
      help: 'guard the step, so that it writes only what the server takes',
    },
    {
      id: 'immutable-field',
      judge: updateJudge(run),
      verb: 'changes what the server does not let this request change',
      help: 'the server would refuse the request; for an UPDATE, leave it out of `operations`, or test `request.operation` in the step',
    },
  ] as const;
  return checks.flatMap(({ id, judge, verb, help }): RunFault | [] => {
    const judged = (object: JsonObject): string | undefined =>
      judge(object, changeOf(change.before, object, request, cluster).result);
    const flaw = judge(mutation.after!, change.result);
    // A request that was refusable as it came is not the mutation's fault.
    if (flaw === undefined || judged(change.before) !== undefined) return [];
    const results = evaluationsOf(run.trace).flatMap(({ steps }) => [...steps.entries()]);
    const [index, result] = results.find(([, { after }]) => judged(after) === flaw) ?? results.at(-1)!;
    const step = stepsOf(policy)[index]!;
    const details = [differenceNote('the step does this', result.before, result.after)];
    return {
      id,
      key: `${id} ${step.name}`,
      message: `the step \`${step.name}\` ${verb}: ${flaw}`,
      span: step.source,
      help,
      details,
    };
  });
}

function schemaJudge({ request, cluster }: MutationRun, policy: CompiledPolicy): Judge {
  const served = cluster.catalogue.byResource(request.resource, request.subResource);
  const servedShape = served && shapeOfResource(served);
  const shape = servedShape ?? policy.shapes.resources[targetIndexOf(policy, request)];
  const isBuiltin = builtinShape(request.kind) !== undefined;
  const hasPods = isBuiltin && ['', 'apps', 'batch'].includes(request.kind.group ?? '');
  const say = (flaw: ObjectFlaw | undefined): string | undefined =>
    flaw && `\`${describePath(['object', ...flaw.path])}\` ${flaw.why}`;
  const podFlawOf = (object: JsonObject): ObjectFlaw | undefined =>
    POD_SPECS.map((path) => {
      const flaw = podSpecFlawOf(valueAt(object, path) ?? null);
      return flaw && { ...flaw, path: [...path, ...flaw.path] };
    }).find(Boolean);
  return (mutated, stored) => {
    const unknown = servedShape && mismatches(mutated, servedShape).find(({ problem }) => problem === 'unknown');
    return (
      say(unknown && { path: unknown.path, why: 'is no field of the kind, so the server would drop it' }) ??
      shapeFaultOf('object', stored, shape) ??
      say(certainFlawOf(stored, { shape, schema: served?.schema, isBuiltin })) ??
      say(hasPods ? podFlawOf(stored) : undefined)
    );
  };
}

function updateJudge({ request, mutation }: MutationRun): Judge {
  const { operation, subResource, oldObject, resource } = request;
  const isPodUpdate = operation === 'UPDATE' && !subResource && !resource.group && resource.resource === 'pods';
  const identity = [
    ['apiVersion'],
    ['kind'],
    ['metadata', 'namespace'],
    ...(operation === 'UPDATE'
      ? [
          ['metadata', 'name'],
          ['metadata', 'uid'],
        ]
      : []),
  ];
  const old = isPodUpdate && oldObject ? withAddedItemsLast(oldObject) : undefined;
  return (mutated, stored) => {
    const isChanged = (path: string[]): boolean => {
      const [was, is] = [valueAt(mutation.before, path), valueAt(mutated, path)];
      // The server fills in a namespace or a uid that is missing.
      return was !== undefined && !sameJson(was, is) && (is !== undefined || path[1] === 'name');
    };
    const path = identity.find(isChanged) ?? (old && immutablePodFieldOf(old, stored));
    return path && `\`${describePath(['object', ...path])}\` is immutable`;
  };
}
