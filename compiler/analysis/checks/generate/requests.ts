/** Generates requests: it starts from the fixtures, or from samples of a kind, and edits the fields that a policy reads. */
import {
  changesBetween,
  documentOf,
  withValueAt,
  type Document,
  type Json,
  type JsonChange,
  type JsonObject,
} from '#base';
import { apiVersionOf, isResource, type AnyPolicyManifest, type Operation, type Resource } from '#k8s/api';
import { builtinShape, type ObjectShape, type Shape } from '#k8s/schema';
import { REQUEST_SHAPE, type AdmissionRequest } from '#k8s/admission';
import { isCompiledMutation, type CompiledPolicy } from '#targets';
import { optionsOf, requestFor, textAt } from '#analysis/fixtures';
import { clusterOf, Trial, type Probe, type TrialRun } from '../trial.js';
import { targetIndexOf } from '../typing.js';
import { editsOf, type RequestEdit, type VariantMaker } from './edits.js';
import { isPossibleProbe } from './possible.js';
import { Random } from './random.js';
import { noteWritten, readsOf, type Reads } from './reads.js';
import { nonAsciiVariantsOf, sampleOf, variantsOf } from './values.js';

/** Requests for one of the policy's resources, and the edits that suit them. */
interface Family {
  readonly seeds: readonly Probe[];
  readonly operations: readonly Operation[];
  readonly edits: readonly RequestEdit[];
  undrawn: RequestEdit[];
}

/** The other fields of `request` follow from the resource and the object, so they are not edited on their own. */
const FREE_REQUEST_FIELDS: ObjectShape = {
  ...REQUEST_SHAPE,
  fields: new Map([...REQUEST_SHAPE.fields].filter(([name]) => name === 'userInfo' || name === 'dryRun')),
};
const NAMESPACE = { group: '', version: 'v1', kind: 'Namespace' };

const MOST_EDITS = 3;
/** A policy that reads little has few requests worth trying. */
const REQUESTS_PER_EDIT = 4;

/**
 * At most `count` requests that a server could send, the same on every run. They are edits of `seeds`. A kind that has
 * no seed gets a sample from its schema, which is made in `cluster`. What the policies `beside` it read is edited too.
 */
export function* generateRequests(
  policy: CompiledPolicy,
  seeds: readonly Probe[],
  cluster: readonly Document[],
  count: number,
  beside: readonly AnyPolicyManifest[] = [],
): Generator<Probe> {
  const random = new Random();
  const families = familiesOf(policy, seeds, cluster, variantsOf, beside);
  const editCount = families.reduce((sum, { edits }) => sum + edits.length, 0);
  const total = families.length === 0 ? 0 : Math.min(count, (editCount + families.length) * REQUESTS_PER_EDIT);
  for (let made = 0; made < total; made++) {
    const family = families[made % families.length] as Family;
    let probe = random.pick(family.seeds);
    if (random.below(3) === 0) probe = withOperation(probe, random.pick(family.operations));
    if (random.below(8) === 0 && seeds.length > 0) probe = withUserOf(probe, random.pick(seeds));
    // Where there is room, each edit is first tried alone, since one can hide another.
    const isAlone = editCount <= total && made < editCount;
    for (let left = isAlone ? 1 : 1 + random.below(MOST_EDITS); left > 0; left--) {
      if (family.undrawn.length === 0) family.undrawn = random.shuffled(family.edits);
      const edit = family.undrawn.pop();
      if (edit) probe = withEdit(probe, edit, policy, random);
    }
    if (isPossibleProbe(probe, policy)) yield probe;
  }
}

/** At most `count` requests, each with text that is not ASCII in one place that the policy reads. */
export function generateNonAsciiRequests(
  policy: CompiledPolicy,
  seeds: readonly Probe[],
  cluster: readonly Document[],
  count: number,
): Probe[] {
  const random = new Random();
  const families = familiesOf(policy, seeds, cluster, nonAsciiVariantsOf);
  const choices = families.flatMap((family) => family.edits.map((edit) => ({ family, edit })));
  const probes: Probe[] = [];
  for (const { family, edit } of random.shuffled(choices)) {
    const probe = withEdit(random.pick(family.seeds), edit, policy, random);
    if (isPossibleProbe(probe, policy) && probes.push(probe) === count) break;
  }
  return probes;
}

/** The requests that follow on one that a mutation changed: its result sent again, and an update of the unchanged object. */
export function followUpsOf(probe: Probe, { mutation, outcome }: TrialRun, policy: CompiledPolicy): Probe[] {
  if (!mutation || !outcome.change) return [];
  const { resources, operations } = policy.definition;
  const isUpdated = (resources[targetIndexOf(policy, probe.request)]?.operations ?? operations).includes('UPDATE');
  const update = isUpdated && probe.request.operation === 'CREATE' ? [withOperation(probe, 'UPDATE')] : [];
  return [{ ...probe, request: mutation.request }, ...update].filter((each) => isPossibleProbe(each, policy));
}

/** A step can write a field that its CEL never reads, and what that field held before matters all the same. */
function changesMadeBy(policy: CompiledPolicy, seeds: readonly Probe[]): JsonChange[] {
  if (!isCompiledMutation(policy)) return [];
  const trial = new Trial(policy);
  return seeds.flatMap((seed) => {
    const { change } = trial.run(seed).outcome;
    return change ? changesBetween(change.before, change.after) : [];
  });
}

function familiesOf(
  policy: CompiledPolicy,
  seeds: readonly Probe[],
  cluster: readonly Document[],
  variants: VariantMaker,
  beside: readonly AnyPolicyManifest[] = [],
): Family[] {
  const { definition, shapes } = policy;
  const reads = readsOf(policy.manifest, ...beside);
  for (const change of changesMadeBy(policy, seeds)) noteWritten(reads.object, change);
  const shared = [
    ...editsOf('request', FREE_REQUEST_FIELDS, reads, variants),
    ...editsOf('namespaceObject', builtinShape(NAMESPACE) ?? { kind: 'any' }, reads, variants),
    ...(shapes.params ? editsOf('params', shapes.params, reads, variants) : []),
  ];
  const targets = seeds.map(({ request }) => targetIndexOf(policy, request));
  return definition.resources.flatMap((target, index) => {
    const shape = shapes.resources[index] ?? { kind: 'any' };
    const operations = target.operations ?? definition.operations;
    const own = seeds.filter((_, at) => targets[at] === index);
    if (isResource(target) && !own.some((seed) => isPossibleProbe(seed, policy))) {
      own.push({ request: sampleRequest(target, shape, reads, operations, seeds[0]), cluster, ownCluster: [] });
    }
    return own.length === 0
      ? []
      : [{ seeds: own, operations, edits: [...editsOf('object', shape, reads, variants), ...shared], undrawn: [] }];
  });
}

function sampleRequest(
  target: Resource,
  shape: Shape,
  reads: Reads,
  operations: readonly Operation[],
  like?: Probe,
): AdmissionRequest {
  const isConnect = /^(Pod|Node|Service)\w+Options$/.test(target.kind) && target.group === '';
  const operation = isConnect
    ? 'CONNECT'
    : target.subresource && !target.objectApiVersion && operations.includes('UPDATE')
      ? 'UPDATE'
      : (operations[0] ?? 'CREATE');
  const namespace = target.scope === 'Namespaced' ? like?.request.namespace || 'default' : undefined;
  const metadata = { name: target.names?.[0] ?? 'example', ...(namespace && { namespace }) };
  const fields = sampleOf(shape, reads.object) as JsonObject;
  const sample = { apiVersion: '', kind: '', ...fields, ...(!isConnect && { metadata }) };
  const object = { ...sample, apiVersion: apiVersionOf(target), kind: target.kind };
  return requestFor(target, { operation, ...objectsFor(operation, object, object) });
}

function objectsFor(
  operation: Operation,
  object: JsonObject,
  oldObject: JsonObject,
): Record<'object' | 'oldObject', JsonObject | null> {
  return {
    object: operation === 'DELETE' ? null : object,
    oldObject: operation === 'UPDATE' || operation === 'DELETE' ? oldObject : null,
  };
}

/** A request for a subresource is left as it is, since a subresource has only one operation. */
function withOperation(probe: Probe, operation: Operation): Probe {
  const { request } = probe;
  const [object, oldObject] = [request.object ?? request.oldObject, request.oldObject ?? request.object];
  if (request.subResource || operation === 'CONNECT' || !object || !oldObject) return probe;
  const name = textAt(object, 'name');
  return {
    ...probe,
    request: {
      ...request,
      name,
      operation,
      options: optionsOf(operation),
      ...objectsFor(operation, object, oldObject),
    },
  };
}

function withUserOf(probe: Probe, other: Probe): Probe {
  return { ...probe, request: { ...probe.request, userInfo: other.request.userInfo } };
}

function withEdit(probe: Probe, { input, apply }: RequestEdit, policy: CompiledPolicy, random: Random): Probe {
  const { request } = probe;
  if (input === 'request')
    return { ...probe, request: apply(request as unknown as Json, random) as unknown as AdmissionRequest };
  if (input === 'object') return { ...probe, request: withEditedObjects(request, apply, random) };

  const cluster = clusterOf(probe, policy);
  const { paramKind } = policy.manifest.spec;
  // CEL sees a Namespace without `apiVersion` and `kind`, but an object of the cluster needs both.
  const namespaces = request.namespace
    ? [{ apiVersion: apiVersionOf(NAMESPACE), kind: NAMESPACE.kind, ...cluster.namespace(request.namespace) }]
    : [];
  const candidates =
    input === 'params' && paramKind ? cluster.objectsOf(paramKind.apiVersion, paramKind.kind) : namespaces;
  if (candidates.length === 0) return probe;
  const original = random.pick(candidates);
  const replacement = documentOf(withIdentityOf(apply(original, random) as JsonObject, original), policy.source);
  return { ...probe, ownCluster: [...probe.ownCluster, replacement] };
}

/** An update is edited in its new object, its old one or both. The request and the other object follow a new name. */
function withEditedObjects(request: AdmissionRequest, apply: RequestEdit['apply'], random: Random): AdmissionRequest {
  const { object, oldObject } = request;
  const sides = !oldObject ? 'new' : !object ? 'old' : random.pick(['new', 'new', 'old', 'both'] as const);
  const original = (sides === 'old' ? oldObject : object) ?? {};
  const edited = apply(original, random) as JsonObject;
  const [name, namespace] = ['name', 'namespace'].map(
    (key) => textAt(original, key) && (textAt(edited, key) ?? textAt(original, key)),
  );
  const identity = { metadata: { ...(name && { name }), ...(namespace && { namespace }) } };
  const isOwnNamespace = request.resource.resource === 'namespaces' && request.namespace;
  const newOld =
    sides === 'old' ? edited : sides === 'both' ? (apply(oldObject ?? {}, random) as JsonObject) : oldObject;
  return {
    ...request,
    name: request.name && (name ?? request.name),
    namespace: isOwnNamespace ? name : (namespace ?? request.namespace),
    object: object && withIdentityOf(sides === 'old' ? object : edited, identity),
    oldObject: newOld && withIdentityOf(newOld, identity),
  };
}

function withIdentityOf(object: JsonObject, model: JsonObject): JsonObject {
  let result = object;
  for (const key of ['name', 'namespace']) {
    if (textAt(result, key) !== textAt(model, key))
      result = withValueAt(result, ['metadata', key], textAt(model, key)) as JsonObject;
  }
  return result;
}
