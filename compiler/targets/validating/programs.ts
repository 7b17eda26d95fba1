import type { KubernetesVersion, PolicyManifest } from '#k8s/api';
import { sharedProgramsOf, type ProgramOrError, type SharedPrograms } from '../shared/programs.js';
import { failureListParts, showsFailureList } from './all-failures.js';
import { ANNOTATION, MESSAGE, RULE } from './roles.js';

/** A policy's compiled expressions. The lists follow the manifest's. */
export interface PolicyPrograms extends SharedPrograms {
  readonly validations: readonly ProgramOrError[];
  readonly messages: readonly (ProgramOrError | undefined)[];
  readonly auditAnnotations: readonly ProgramOrError[];
  /** Set with `reportAllFailures`: the programs of `failureListParts`. The server does not run them. */
  readonly failureList?: (count: number) => ProgramOrError[];
}

export function programsOf(policy: PolicyManifest, kubernetes: KubernetesVersion): PolicyPrograms {
  const { compileAs, ...shared } = sharedProgramsOf(policy, kubernetes);
  const [validations, annotations] = [policy.spec.validations ?? [], policy.spec.auditAnnotations ?? []];
  return {
    ...shared,
    validations: validations.map(({ expression }) => compileAs(RULE, expression)),
    messages: validations.map(({ messageExpression }) =>
      messageExpression ? compileAs(MESSAGE, messageExpression) : undefined,
    ),
    auditAnnotations: annotations.map(({ valueExpression }) => compileAs(ANNOTATION, valueExpression)),
    failureList: validations.some(({ messageExpression }) => showsFailureList(messageExpression))
      ? (count) => failureListParts(count).map((cel) => compileAs(MESSAGE, cel))
      : undefined,
  };
}
