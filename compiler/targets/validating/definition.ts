/** Mistakes in a `policy()` call that its types cannot rule out, or that plain JavaScript lets through. */
import type { Problem } from '#base';
import type { Policy } from '#authoring';
import {
  checkDetails,
  checkException,
  checkKeys,
  checkPartName,
  definitionProblems,
  isObject,
  type ReportMistake,
} from '../shared/definition.js';
import { DETAIL_KEYS } from '../shared/details.js';

const KEYS = {
  policy: ['rules', 'auditAnnotations', 'invariants', 'exceptions'],
  binding: ['actions'],
  rule: ['check', 'message', 'reason', 'onlyNewViolations', ...DETAIL_KEYS],
};

export function problemsOf(policy: Policy): Problem[] {
  return definitionProblems(policy, {
    policyKeys: KEYS.policy,
    bindingKeys: KEYS.binding,
    listKeys: ['exceptions'],
    checkForm: (report) => checkForm(policy, report),
    checkReferences: (report) => checkReferences(policy, report),
  });
}

function checkForm(policy: Policy, report: ReportMistake): void {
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
  for (const [name, fn] of [...Object.entries(policy.auditAnnotations ?? {}), ...invariants]) {
    if (typeof fn !== 'function') report(name, `\`${name}\` needs a function`);
  }
}

function checkReferences(policy: Policy, report: ReportMistake): void {
  checkDetails(policy, policy.rules, report);
  const checkRule = checkPartName('rule', Object.keys(policy.rules), report);
  for (const key of Object.keys(policy.accept ?? {})) checkRule('accept', key.split(/:(.*)/s)[1]);
  for (const exception of policy.exceptions ?? []) {
    checkRule('exceptions', String(exception.rule));
    checkException(exception, report);
  }
}
