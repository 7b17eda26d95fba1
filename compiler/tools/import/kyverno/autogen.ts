/** Kyverno extends a rule for Pods to the workloads that make them, by rewriting the rule. This does the same. */
import { cloneJson, isJsonObject, parseJson, stringifyJson, valueAt, type Json, type JsonObject } from '#base';
import { isUnset, objectAt, objectsAt, textAt, textsAt } from './fields.js';
import { filtersOf, kindsIn, parseKind } from './filters.js';

const CONTROLLERS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job', 'CronJob'];

const namesPod = (kinds: readonly string[]): boolean => kinds.map(parseKind).some(({ kind }) => kind === 'Pod');

const filtersIn = (rule: Json, key: 'match' | 'exclude'): JsonObject[] => filtersOf(objectAt(rule, key)).filters;

/** Where a kind has its Pod template. A Pod is its own. */
export function templatePathOf(kind: string): string[] | undefined {
  if (kind === 'CronJob') return ['spec', 'jobTemplate', 'spec', 'template'];
  return kind === 'Pod' ? [] : CONTROLLERS.includes(kind) ? ['spec', 'template'] : undefined;
}

/** The kinds to which a rule is extended. One rule that cannot be extended keeps all of its policy's from it. */
export function controllersOf(policy: Json, rule: JsonObject): string[] {
  const [matched, excluded] = [filtersIn(rule, 'match').flatMap(kindsIn), filtersIn(rule, 'exclude').flatMap(kindsIn)];
  if (!namesPod(matched) || (excluded.length > 0 && !namesPod(excluded))) return [];
  const rules = objectsAt(objectAt(policy, 'spec'), 'rules');
  const filters = rules.flatMap((one) => [...filtersIn(one, 'match'), ...filtersIn(one, 'exclude')]);
  const isWanted = filters.flatMap(kindsIn).some((kind) => templatePathOf(kind));
  if (!isWanted || rules.some(cannotBeExtended) || filters.some(isOnlyForPods)) return [];
  const named = textAt(valueAt(policy, ['metadata', 'annotations']), 'pod-policies.kyverno.io/autogen-controllers');
  return CONTROLLERS.filter((kind) => named?.split(',').includes(kind) ?? true);
}

function cannotBeExtended(rule: JsonObject): boolean {
  const mutation = objectAt(rule, 'mutate');
  const hasJsonPatch = [mutation, ...objectsAt(mutation, 'foreach')].some((one) => textAt(one, 'patchesJson6902'));
  return hasJsonPatch || !isUnset(rule['generate']);
}

function isOnlyForPods(filter: JsonObject): boolean {
  const [resources, kinds] = [objectAt(filter, 'resources'), kindsIn(filter)];
  const isNamed = Boolean(textAt(resources, 'name')) || textsAt(resources, 'names').length > 0;
  return (
    isNamed ||
    (objectAt(resources, 'selector') ?? objectAt(resources, 'annotations')) !== undefined ||
    (kinds.length > 1 && namesPod(kinds))
  );
}

/** The rule as Kyverno runs it on one of `controllersOf`. CEL is not rewritten. */
export function ruleForController(rule: JsonObject, kind: string): JsonObject {
  const path = templatePathOf(kind)!;
  const text = stringifyJson(rule).replace(
    /request\.(object|oldObject)\.(spec|metadata)/g,
    `request.$1.${path.join('.')}.$2`,
  );
  const copy = cloneJson(parseJson(text)) as JsonObject;
  copy['name'] = `autogen-${kind === 'CronJob' ? 'cronjob-' : ''}${textAt(rule, 'name')}`.slice(0, 63);
  for (const filter of [...filtersIn(copy, 'match'), ...filtersIn(copy, 'exclude')]) {
    const isListed = filter !== copy['match'] && filter !== copy['exclude'];
    if (namesPod(kindsIn(filter)) || (kind === 'CronJob' && isListed))
      filter['resources'] = { ...objectAt(filter, 'resources'), kinds: [kind] };
  }
  const wrapped = (inner: Json): Json => path.reduceRight((value, key) => ({ [key]: value }), inner);
  const [validation, mutation] = [objectAt(copy, 'validate'), objectAt(copy, 'mutate')];
  if (validation?.['pattern'] != null) validation['pattern'] = wrapped(validation['pattern']);
  if (Array.isArray(validation?.['anyPattern'])) validation['anyPattern'] = validation['anyPattern'].map(wrapped);
  for (const one of [mutation, ...objectsAt(mutation, 'foreach')]) {
    if (isJsonObject(one?.['patchStrategicMerge'])) one['patchStrategicMerge'] = wrapped(one['patchStrategicMerge']);
  }
  return copy;
}
