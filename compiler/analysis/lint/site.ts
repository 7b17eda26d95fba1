import type { Span } from '#base';
import type { KubernetesVersion, MutatingPolicyManifest, PolicyManifest } from '#k8s/api';
import { CompileError, type Positioned, type Program } from '#cel';
import {
  ANNOTATION,
  APPLY_STEP,
  CONDITION,
  expressionAt,
  isFailureListVariable,
  MESSAGE,
  mutatingProgramsOf,
  programsOf,
  roleOfStep,
  RULE,
  showsFailureList,
  VARIABLE,
  type CompiledExpression,
  type ExpressionRole,
  type ProgramOrError,
} from '#targets';
import type { Loaded } from '#analysis/project';
import type { LintableManifest } from './manifests.js';
import { isMutating } from './manifests.js';

/** One expression of a policy. */
export interface ExpressionSite {
  readonly list: keyof typeof ROLES;
  readonly role: ExpressionRole;
  readonly index: number;
  /** A variable's name in CEL. */
  readonly name?: string;
  /** How a message names it: "rule `trustedImages`", "validation 0". */
  readonly label: string;
  readonly program: Program;
  /** Where it, or a part of it, was written: in the TypeScript if it was compiled. */
  span(part?: Positioned): Span;
}

const ROLES = {
  matchConditions: CONDITION,
  variables: VARIABLE,
  validations: RULE,
  messages: MESSAGE,
  auditAnnotations: ANNOTATION,
  mutations: APPLY_STEP,
};

/** The expressions that compile. The others are reported as what the server would refuse. */
export function sitesOf(policy: Loaded<LintableManifest>, kubernetes: KubernetesVersion): ExpressionSite[] {
  const { manifest, compiled } = policy;
  const { matchConditions, variables, auditAnnotations } = manifest.spec;
  const { steps, ...others } = isMutating(manifest)
    ? mutatingProgramsOf(manifest as MutatingPolicyManifest, kubernetes)
    : { ...programsOf(manifest as PolicyManifest, kubernetes), steps: [] };
  const programs = { validations: [], messages: [], auditAnnotations: [], ...others, mutations: steps };
  const step = (index: number): string =>
    compiled ? `step \`${expressionAt(compiled, { role: 'step', index })?.name}\`` : `mutation ${index}`;
  const rule = (index: number): string =>
    compiled ? `rule \`${expressionAt(compiled, { role: 'rule', index })?.name}\`` : `validation ${index}`;

  const sites = (list: ExpressionSite['list'], label: (index: number) => string): ExpressionSite[] =>
    programs[list].flatMap((program: ProgramOrError | undefined, index) => {
      if (program === undefined || program instanceof CompileError) return [];
      // The list of `reportAllFailures` is a copy of the rules, and would repeat each finding in them.
      if (list === 'messages' && showsFailureList(program.text)) return [];
      if (list === 'variables' && isFailureListVariable(variables?.[index]?.name)) return [];
      const role = list === 'mutations' ? roleOfStep(manifest.spec.mutations![index]!) : ROLES[list];
      const span = (part?: Positioned): Span => {
        const source = expressionAt(compiled, { role: role.role, index });
        if (source) return originOf(source, part);
        const path = ['spec', role.list, index, ...role.field];
        return policy.span(path, part?.start === undefined ? undefined : { start: part.start, end: part.end });
      };
      return {
        list,
        role: role.role,
        index,
        name: list === 'variables' ? variables?.[index]?.name : undefined,
        label: label(index),
        program,
        span,
      };
    });
  return [
    ...sites('matchConditions', (index) => `match condition \`${matchConditions?.[index]?.name}\``),
    ...sites('variables', (index) => `variable \`${variables?.[index]?.name}\``),
    ...sites('mutations', step),
    ...sites('validations', rule),
    ...sites('messages', (index) => `the message of ${rule(index)}`),
    ...sites('auditAnnotations', (index) => `audit annotation \`${auditAnnotations?.[index]?.key}\``),
  ];
}

/** The source of the smallest recorded expression that holds `part`. */
function originOf({ origins, source }: CompiledExpression, { start, end }: Positioned = {}): Span {
  if (start === undefined || end === undefined) return source;
  const around = origins.filter((origin) => origin.start <= start && origin.end >= end);
  return around.sort((a, b) => a.end - a.start - (b.end - b.start))[0]?.source ?? source;
}

/** The index of the validation or the step that a site belongs to, if it belongs to one. */
export function ruleOf({ list, index }: ExpressionSite): number | undefined {
  return list === 'validations' || list === 'messages' || list === 'mutations' ? index : undefined;
}
