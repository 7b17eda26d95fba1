/** Mistakes in a `mutation()` call that its types cannot rule out, or that plain JavaScript lets through. */
import type { Problem } from '#base';
import type { MutatingPolicy } from '#authoring';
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
import { acceptedByLint } from './checks.js';

export function mutationProblems(policy: MutatingPolicy): Problem[] {
  return definitionProblems(policy, {
    policyKeys: ['steps', 'reinvocationPolicy', 'exceptions'],
    bindingKeys: [],
    listKeys: ['exceptions'],
    checkForm: (report) => checkForm(policy, report),
    checkReferences: (report) => checkReferences(policy, report),
  });
}

function checkForm({ steps, reinvocationPolicy = 'Never', operations }: MutatingPolicy, report: ReportMistake): void {
  const example = 'write `steps: { name({ object }) { … } }`';
  if (!isObject(steps) || Array.isArray(steps) || Object.keys(steps).length === 0)
    return report('steps', 'a mutation needs `steps`, each with a name', example);
  for (const [name, step] of Object.entries(steps)) {
    const isDescribed = typeof step === 'object' && typeof step?.edit === 'function';
    if (isDescribed) checkKeys(step, ['edit', ...DETAIL_KEYS], report);
    else if (typeof step !== 'function')
      report(
        name,
        `the step \`${name}\` has to be a function`,
        `${example}, or \`name: { description: '…', edit({ object }) { … } }\``,
      );
    // JavaScript lists such keys first, wherever they are written.
    if (/^(0|[1-9]\d*)$/.test(name))
      report(name, `a step named \`${name}\` would not run in the order written`, 'start its name with a letter');
  }
  if (!['Never', 'IfNeeded'].includes(reinvocationPolicy))
    report('reinvocationPolicy', '`reinvocationPolicy` is `Never` or `IfNeeded`');
  if (Array.isArray(operations) && operations.includes('DELETE'))
    report('operations', 'the API server mutates nothing on DELETE', 'take it out of `operations`');
}

function checkReferences(policy: MutatingPolicy, report: ReportMistake): void {
  checkDetails(policy, policy.steps, report);
  const checkStep = checkPartName('step', Object.keys(policy.steps), report);
  for (const key of Object.keys(acceptedByLint(policy.accept))) checkStep('accept', key.split(/:(.*)/s)[1]);
  for (const exception of policy.exceptions ?? []) {
    checkStep('exceptions', String(exception.step));
    checkException(exception, report);
  }
}
