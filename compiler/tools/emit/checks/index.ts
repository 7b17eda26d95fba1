import type { Diagnostic } from '#base';
import { notYetStaticWarning } from '#k8s/api';
import type { CompiledPolicy } from '#targets';
import type { Config } from '#analysis/project';
import { checkSkippedDefaults } from './defaults.js';
import { checkEnvironments } from './environments.js';
import { checkExceptions } from './exceptions.js';
import { checkParams } from './params.js';

/** What stands between tested policies and a cluster. It reads the clock, so its result must not be cached. */
export function checkRollout(policies: readonly CompiledPolicy[], config: Config, now = new Date()): Diagnostic[] {
  return [
    ...policies.flatMap((policy) => checkExceptions(policy, config, now)),
    ...policies.flatMap(({ definition, kubernetes, source }) => {
      const warning = notYetStaticWarning(definition.name, kubernetes);
      return warning ? { ...warning, span: source } : [];
    }),
    ...checkSkippedDefaults(policies, config),
    ...checkParams(policies, config),
    ...checkEnvironments(policies, config),
  ];
}
