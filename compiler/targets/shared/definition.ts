/** Mistakes that a definition of any target can have, and that its types cannot rule out or plain JavaScript lets through. */
import { suggestName, type Problem } from '#base';
import { isResource, type Target } from '#k8s/api';
import type { Exception, PolicyBase } from '#authoring';
import { spanOfProperty } from '#language/load';
import { DETAIL_KEYS, detailAnnotations, MOST_DETAIL_BYTES, problemWithDetail } from './details.js';
import { paramRefOf } from './manifests.js';

const MATCHING = [
  'exclude',
  'namespaceSelector',
  'objectSelector',
  'matchPolicy',
  'labels',
  'annotations',
  'name',
  'resources',
];
const POLICY_KEYS = [
  ...MATCHING,
  ...DETAIL_KEYS,
  'operations',
  'params',
  'paramObjects',
  'failurePolicy',
  'when',
  'skipDefaults',
  'bindings',
  'accept',
  'fixtures',
  'definedAt',
];

/** `property` is the key in the author's call that the message points at, or a path such as `[rule, 'link']`. */
export type ReportMistake = (property: string | readonly string[], message: string, help?: string) => void;

/** What a target adds to the shared checks. */
export interface OwnDefinitionChecks {
  readonly policyKeys: readonly string[];
  readonly bindingKeys: readonly string[];
  /** Those of `policyKeys` that hold an array of objects. */
  readonly listKeys: readonly string[];
  /** Checks that its own fields have the right types. */
  checkForm(report: ReportMistake): void;
  /** Runs only once all types are right. */
  checkReferences(report: ReportMistake): void;
}

export function definitionProblems(policy: PolicyBase, own: OwnDefinitionChecks): Problem[] {
  const problems: Problem[] = [];
  const report: ReportMistake = (property, message, help) =>
    problems.push({ id: 'definition', message, help, span: spanOfProperty(policy, property) });
  checkForm(policy, own, report);
  own.checkForm(report);
  if (problems.length > 0) return problems;
  for (const binding of policy.bindings ?? [])
    checkKeys(binding, [...MATCHING, ...own.bindingKeys, 'paramRef'], report);
  checkTargets(policy, report);
  own.checkReferences(report);
  if (policy.params && (policy.bindings ?? [{}]).some((binding) => !paramRefOf(policy, binding))) {
    report(
      'params',
      'a binding has no `paramRef`, so `params` would be null',
      "give each binding one: `bindings: [{ paramRef: { name: '…' } }]`",
    );
  }
  return problems;
}

export const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

export function checkKeys(object: object, known: readonly string[], report: ReportMistake): void {
  for (const key of Object.keys(object))
    if (!known.includes(key)) report(key, `unknown field \`${key}\``, suggestName(key, known));
}

/** Checks the description, severity and link of a policy, and of each of its rules or steps. */
export function checkDetails(policy: PolicyBase, parts: Readonly<Record<string, object>>, report: ReportMistake): void {
  const check = (owner: object, path: readonly string[]): void => {
    for (const key of DETAIL_KEYS) {
      const value: unknown = Reflect.get(owner, key);
      const problem = value === undefined ? undefined : problemWithDetail(key, value);
      if (problem) report([...path, key], problem.message, problem.help);
    }
  };
  check(policy, []);
  for (const [name, part] of Object.entries(parts)) check(part, [name]);
  const bytes = Buffer.byteLength(Object.values(detailAnnotations(policy, 'rules', parts)).join(''));
  if (bytes > MOST_DETAIL_BYTES) {
    report(
      'description',
      `the descriptions and links take ${bytes} bytes of the policy's annotations, and at most ${MOST_DETAIL_BYTES} fit`,
      'shorten them, and point to the long text with `link`',
    );
  }
}

function checkForm(policy: PolicyBase, own: OwnDefinitionChecks, report: ReportMistake): void {
  checkKeys(policy, [...POLICY_KEYS, ...own.policyKeys], report);
  if (typeof policy.name !== 'string') report('name', 'a policy needs a `name`');
  for (const key of ['resources', 'exclude', 'bindings', ...own.listKeys, 'paramObjects']) {
    const list: unknown = Reflect.get(policy, key) ?? (key === 'resources' ? undefined : []);
    if (!Array.isArray(list) || !list.every(isObject)) report(key, `\`${key}\` has to be an array of objects`);
  }
  const { skipDefaults = true } = policy;
  if (skipDefaults !== true && !(Array.isArray(skipDefaults) && skipDefaults.every((name) => typeof name === 'string')))
    report('skipDefaults', '`skipDefaults` is `true`, or an array of the names of defaults');
  for (const [name, fn] of Object.entries(policy.when ?? {})) {
    if (typeof fn !== 'function') report(name, `\`${name}\` needs a function`);
  }
}

function checkTargets(policy: PolicyBase, report: ReportMistake): void {
  const bindings = policy.bindings ?? [];
  // To the server an empty list means no limit, which is the opposite of what it says.
  if (bindings.some(({ resources }) => resources?.length === 0))
    report('bindings', 'a binding has an empty `resources`, so it would match them all');
  const targets: Target[] = [policy, ...bindings].flatMap(({ resources = [], exclude = [] }) => [
    ...resources,
    ...exclude,
  ]);
  if (targets.some((target) => (isResource(target) ? target.names : target.resourceNames)?.length === 0)) {
    report(
      'resources',
      'a list of names is empty, so it would match every name',
      'leave the resource out when there are no names',
    );
  }
  const extra = policy.resources
    .flatMap(({ operations = [] }) => operations)
    .find((each) => !policy.operations.includes(each));
  if (extra)
    report(
      'resources',
      `a resource is matched on ${extra}, which is not among the policy's operations`,
      'add it to `operations`',
    );
}

const SUBJECT_KEYS = [
  'user',
  'group',
  'serviceAccount',
  'namespace',
  'namespaceLabels',
  'name',
  'namePrefix',
  'labels',
];

export function checkException(exception: Omit<Exception, 'rule'>, report: ReportMistake): void {
  const { subject = {}, reason, environments } = exception;
  // Other keys are the author's own, such as a ticket number. This one would make the exception hold everywhere.
  if ('environment' in exception) report('environment', 'unknown field `environment`', "write `environments: ['…']`");
  const isNames = Array.isArray(environments) && environments.every((name) => typeof name === 'string' && name !== '');
  if (environments !== undefined && !(isNames && environments.length > 0))
    report('environments', '`environments` has to be an array with the name of at least one environment');
  checkKeys(subject, SUBJECT_KEYS, report);
  if (!Object.values(subject).some(Boolean))
    report(
      'exceptions',
      'an exception with no subject would be for everyone',
      `give one of: ${SUBJECT_KEYS.join(', ')}`,
    );
  if (
    subject.namePrefix !== undefined &&
    !(typeof subject.namePrefix === 'string' && /^[^*]+$/.test(subject.namePrefix))
  )
    report(['exceptions', 'namePrefix'], '`namePrefix` has to be the start of a name, with no `*`');
  for (const key of ['labels', 'namespaceLabels'] as const) {
    const labels: unknown = subject[key];
    const values = isObject(labels) && !Array.isArray(labels) ? Object.values(labels) : [];
    if (labels !== undefined && (values.length === 0 || values.some((value) => typeof value !== 'string')))
      report(
        ['exceptions', key],
        `an exception's \`${key}\` need at least one label, each with a text as its value`,
        "write them as `{ 'example.com/legacy': 'true' }`",
      );
  }
  if (!/^[^/:]+\/[^/:]+$/.test(subject.serviceAccount ?? 'a/b'))
    report('serviceAccount', 'write a service account as `namespace/name`');
  if (!reason?.trim()) report('exceptions', 'an exception needs a `reason`');
}

/** Gives the check that a property names one of the definition's rules or steps. */
export function checkPartName(
  part: 'rule' | 'step',
  names: readonly string[],
  report: ReportMistake,
): (property: string, name: string | undefined) => void {
  return (property, name) => {
    if (name !== undefined && !names.includes(name))
      report(property, `there is no ${part} \`${name}\``, suggestName(name, names));
  };
}
