/** What the API server refuses when a validating policy or its binding is created. */
import { DEFAULT_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { formats, trimSpace } from '#k8s/values';
import { STRINGS, type FieldProblem } from '#k8s/admission';
import { checkSharedBindingSpec } from '../../shared/validation/binding.js';
import { refuseDuplicates, type Field } from '../../shared/validation/field.js';
import { manifestProblems } from '../../shared/validation/manifest.js';
import { checkSharedPolicySpec, type CheckCel } from '../../shared/validation/policy.js';
import { bindingStructure, listOfRecords, policyStructure } from '../../shared/validation/structures.js';
import { ANNOTATION, MESSAGE, RULE } from '../roles.js';
import { checkStaticBinding, checkStaticPolicy } from '../../shared/validation/static.js';

export type { FieldProblem };

const API_VERSIONS = ['admissionregistration.k8s.io/v1', 'admissionregistration.k8s.io/v1beta1'];
const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION_BYTES = 5 * 1024;

const POLICY = policyStructure({
  validations: listOfRecords('expression', 'message', 'messageExpression', 'reason'),
  auditAnnotations: listOfRecords('key', 'valueExpression'),
});
const BINDING = bindingStructure({ validationActions: STRINGS });

export function validatePolicy(manifest: unknown, kubernetes: KubernetesVersion): FieldProblem[] {
  return manifestProblems(manifest, API_VERSIONS, POLICY, (spec, name) => {
    const checkCel = checkSharedPolicySpec(spec, kubernetes);
    checkStaticPolicy(spec, name, kubernetes);
    const [validations, annotations] = [spec.child('validations'), spec.child('auditAnnotations')];
    if (validations.items.length + annotations.items.length === 0) {
      validations.required('validations or auditAnnotations must contain at least one item');
    }
    for (const validation of validations.items) {
      checkCel(RULE, validation.child('expression'), 'expression is not specified');
      checkMessages(validation, checkCel);
      validation.child('reason').allowOneOf(['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
    }
    checkAnnotations(annotations, name, checkCel);
  });
}

export function validateBinding(manifest: unknown, kubernetes = DEFAULT_KUBERNETES): FieldProblem[] {
  return manifestProblems(manifest, API_VERSIONS, BINDING, (spec, name) => {
    checkSharedBindingSpec(spec);
    checkStaticBinding(spec, name, kubernetes);
    checkActions(spec.child('validationActions'));
  });
}

function checkMessages(validation: Field, checkCel: CheckCel): void {
  const [message, expression] = [validation.child('message'), validation.child('messageExpression')];
  for (const field of [expression, message]) {
    if (field.text !== '' && trimSpace(field.text) === '') field.invalid('must be non-empty if specified');
  }
  if (trimSpace(expression.text) !== '') checkCel(MESSAGE, expression);
  if (/[\n\r]/.test(trimSpace(message.text))) message.invalid('must not contain line breaks');
}

function checkAnnotations(annotations: Field, policyName: string, checkCel: CheckCel): void {
  const { items } = annotations;
  if (items.length > MAX_AUDIT_ANNOTATIONS) {
    annotations.report(`Invalid value: must not have more than ${MAX_AUDIT_ANNOTATIONS} auditAnnotations`);
  }
  items.forEach((annotation) => {
    const [key, expression] = [annotation.child('key'), annotation.child('valueExpression')];
    const qualified = `${policyName}/${key.text}`;
    if (policyName !== '') key.invalid(formats.qualifiedName(qualified), qualified);
    if (Buffer.byteLength(trimSpace(expression.text)) > MAX_VALUE_EXPRESSION_BYTES) {
      expression.required(`must not exceed ${MAX_VALUE_EXPRESSION_BYTES} bytes in length`);
    } else {
      checkCel(ANNOTATION, expression, 'valueExpression is not specified');
    }
  });
  refuseDuplicates(items.map((annotation) => annotation.child('key')));
}

function checkActions(actions: Field): void {
  const { items } = actions;
  if (items.length === 0) actions.required('at least one validation action is required');
  for (const action of items) action.requireOneOf(['Audit', 'Deny', 'Warn']);
  refuseDuplicates(items);
  if (['Deny', 'Warn'].every((action) => items.some(({ text }) => text === action))) {
    actions.invalid(
      'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)',
    );
  }
}
