import type { Diagnostic } from '#base';
import { describeException, type PolicySet } from '#analysis/project';
import type { Explanation } from '#analysis/checks';

/** A rule that fails here may pass in an environment that has an exception of its own from it. */
export function untriedExceptionWarnings({ policies }: PolicySet, explanation: Explanation): Diagnostic[] {
  return explanation.policies.flatMap(({ policy, bindings }) => {
    const compiled = policies.find(({ manifest }) => manifest.metadata.name === policy)?.compiled;
    const failed = bindings
      .flatMap(({ runs }) => runs.flatMap(({ expressions }) => expressions))
      .flatMap(({ role, name, value }) => (role === 'rule' && value !== 'true' ? name : []));
    return (compiled?.definition.exceptions ?? []).flatMap((exception): Diagnostic | [] => {
      const [environment] = exception.environments ?? [];
      if (environment === undefined || !('rule' in exception) || !failed.includes(exception.rule)) return [];
      return {
        id: 'environment-left-out',
        severity: 'warning',
        message: `${policy}: ${describeException(exception)} was not tried`,
        help: `add \`--environment ${environment}\``,
      };
    });
  });
}
