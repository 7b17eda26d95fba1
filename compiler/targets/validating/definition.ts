/** Mistakes in a `policy()` call that its types cannot rule out, or that plain JavaScript lets through. */
import type { Policy } from '../../authoring/policy.js';
import { isResource, type Target } from '../../k8s/api/resource.js';
import type { Problem } from '../../base/diagnostics/diagnostic.js';
import { suggestName } from '../../base/diagnostics/suggest.js';
import { bindingManifestsOf } from './manifests.js';
import { spanOfProperty } from '../../language/places.js';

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
const KEYS = {
  policy: [
    ...MATCHING,
    ...'operations params paramObjects failurePolicy when rules auditAnnotations bindings invariants exceptions accept fixtures definedAt'.split(
      ' ',
    ),
  ],
  binding: [...MATCHING, 'actions', 'paramRef'],
  rule: ['check', 'message', 'reason', 'onlyNewViolations'],
  subject: ['user', 'group', 'serviceAccount', 'namespace', 'name'],
};

type Report = (property: string, message: string, help?: string) => void;

export function problemsOf(policy: Policy): Problem[] {
  const problems: Problem[] = [];
  const report: Report = (property, message, help) =>
    problems.push({ id: 'definition', message, help, span: spanOfProperty(policy, property) });
  checkForm(policy, report);
  if (problems.length > 0) return problems;
  checkTargets(policy, report);
  checkReferences(policy, report);
  return problems;
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

function checkKeys(object: object, known: readonly string[], report: Report): void {
  for (const key of Object.keys(object))
    if (!known.includes(key)) report(key, `unknown field \`${key}\``, suggestName(key, known));
}

function checkForm(policy: Policy, report: Report): void {
  checkKeys(policy, KEYS.policy, report);
  if (typeof policy.name !== 'string') report('name', 'a policy needs a `name`');
  for (const key of ['resources', 'exclude', 'bindings', 'exceptions', 'paramObjects'] as const) {
    const list: unknown = policy[key] ?? (key === 'resources' ? undefined : []);
    if (!Array.isArray(list) || !list.every(isObject)) report(key, `\`${key}\` has to be an array of objects`);
  }
  if (!isObject(policy.rules)) return report('rules', 'a policy needs `rules`');
  for (const [name, rule] of Object.entries(policy.rules)) {
    if (isObject(rule) && typeof rule.check === 'function') checkKeys(rule, KEYS.rule, report);
    else
      report(
        name,
        `the rule \`${name}\` needs a function \`check\``,
        `write \`${name}: { check: ({ object }) => …, message: '…' }\``,
      );
  }
  const invariants = Object.entries(policy.invariants ?? {}).map(
    ([name, each]) => [name, 'denies' in each ? each.denies : each.admits] as const,
  );
  for (const [name, fn] of [
    ...Object.entries(policy.when ?? {}),
    ...Object.entries(policy.auditAnnotations ?? {}),
    ...invariants,
  ]) {
    if (typeof fn !== 'function') report(name, `\`${name}\` needs a function`);
  }
}

function checkTargets(policy: Policy, report: Report): void {
  const bindings = policy.bindings ?? [];
  for (const binding of bindings) checkKeys(binding, KEYS.binding, report);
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

function checkReferences(policy: Policy, report: Report): void {
  const rules = Object.keys(policy.rules);
  const checkRule = (property: string, rule: string | undefined): void => {
    if (rule !== undefined && !rules.includes(rule))
      report(property, `there is no rule \`${rule}\``, suggestName(rule, rules));
  };
  for (const key of Object.keys(policy.accept ?? {})) checkRule('accept', key.split(/:(.*)/s)[1]);
  for (const { rule, subject = {}, reason } of policy.exceptions ?? []) {
    checkRule('exceptions', String(rule));
    checkKeys(subject, KEYS.subject, report);
    if (!Object.values(subject).some(Boolean))
      report(
        'exceptions',
        'an exception with no subject would be for everyone',
        `give one of: ${KEYS.subject.join(', ')}`,
      );
    if (!/^[^/:]+\/[^/:]+$/.test(subject.serviceAccount ?? 'a/b'))
      report('serviceAccount', 'write a service account as `namespace/name`');
    if (!reason?.trim()) report('exceptions', 'an exception needs a `reason`');
  }
  if (policy.params && bindingManifestsOf(policy).some(({ spec }) => !spec.paramRef)) {
    report(
      'params',
      'a binding has no `paramRef`, so `params` would be null',
      "give each binding one: `bindings: [{ paramRef: { name: '…' } }]`",
    );
  }
}
