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
import { nameForRule, VALIDATION_ACTIONS } from './rule-actions.js';

const KEYS = {
  policy: ['rules', 'reportAllFailures', 'auditAnnotations', 'invariants', 'exceptions'],
  binding: ['actions'],
  rule: ['check', 'message', 'reason', 'onlyNewViolations', 'actions', ...DETAIL_KEYS],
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
  checkRuleActions(policy, report);
  checkReportAllFailures(policy, report);
  const checkRule = checkPartName('rule', Object.keys(policy.rules), report);
  for (const key of Object.keys(policy.accept ?? {})) checkRule('accept', key.split(/:(.*)/s)[1]);
  for (const exception of policy.exceptions ?? []) {
    checkRule('exceptions', String(exception.rule));
    checkException(exception, report);
  }
}

function checkRuleActions({ name: policyName, rules, bindings = [] }: Policy, report: ReportMistake): void {
  const neverDenies = bindings.length > 0 && bindings.every(({ actions }) => actions?.includes('Deny') === false);
  const ruleByName = new Map<string, string>();
  for (const [rule, { actions }] of Object.entries(rules)) {
    if (actions === undefined) continue;
    const place = [rule, 'actions'];
    const known = Array.isArray(actions) ? VALIDATION_ACTIONS.filter((action) => actions.includes(action)) : [];
    if (known.length === 0 || known.length !== actions.length) {
      report(place, '`actions` has to list one or more of `Deny`, `Warn` and `Audit`, each once');
    } else if (known.includes('Deny') && known.includes('Warn')) {
      report(place, 'the API server refuses `Deny` together with `Warn`', 'keep one of them');
    } else if (known.includes('Deny') && neverDenies) {
      const help = "let the binding deny, and give the other rules `actions: ['Warn']`";
      report(
        place,
        `\`${rule}\` cannot deny, since a rule is never stricter than its binding, and no binding denies`,
        help,
      );
    }
    const name = nameForRule(policyName, rule);
    const other = ruleByName.get(name);
    if (other !== undefined)
      report(
        rule,
        `the rules \`${other}\` and \`${rule}\` would both be emitted as the policy \`${name}\``,
        'rename one',
      );
    ruleByName.set(name, rule);
  }
}

function checkReportAllFailures({ reportAllFailures = false, failurePolicy }: Policy, report: ReportMistake): void {
  if (typeof reportAllFailures !== 'boolean') {
    report('reportAllFailures', '`reportAllFailures` is true or false');
  } else if (reportAllFailures && failurePolicy === 'Ignore') {
    report(
      'reportAllFailures',
      "`reportAllFailures` runs the rules a second time, and under `failurePolicy: 'Ignore'` a request that uses up the cost budget is admitted",
      'leave out one of the two',
    );
  }
}
