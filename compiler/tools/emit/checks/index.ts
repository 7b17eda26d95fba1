import type { Diagnostic } from '#base';
import type { CompiledPolicy } from '#targets';
import type { Config } from '#analysis/project';
import { checkEnvironments } from './environments.js';
import { checkExceptions } from './exceptions.js';
import { checkParams } from './params.js';

/** What stands between proven policies and a cluster. It reads the clock, so its result must not be cached. */
export function checkRollout(policies: readonly CompiledPolicy[], config: Config, now = new Date()): Diagnostic[] {
  return [
    ...policies.flatMap((policy) => checkExceptions(policy, now)),
    ...checkParams(policies, config),
    ...checkEnvironments(policies, config),
  ];
}
