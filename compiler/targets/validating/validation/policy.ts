import type { PolicyManifest } from '../../../k8s/api/manifests.js';
import { CompileError } from '../../../cel/compile-error.js';
import { isIdentifier } from '../../../cel/names.js';
import { formats } from '../../../k8s/values/formats.js';
import { trimSpace } from '../../../k8s/values/go-text.js';
import type { KubernetesVersion } from '../../../k8s/kubernetes-version.js';
import { splitApiVersion } from '../../../k8s/admission/group-version.js';
import { programsOf, type Compiled } from '../programs.js';
import { refuseDuplicates, type Field } from '../../shared/validation/field.js';
import { checkMatchResources } from '../../shared/validation/match-resources.js';

const MAX_MATCH_CONDITIONS = 64;
const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION_BYTES = 5 * 1024;

export function checkPolicySpec(spec: Field, policyName: string, kubernetes: KubernetesVersion): void {
  spec.child('failurePolicy').allowOneOf(['Fail', 'Ignore']);
  if (spec.child('paramKind').isSet) checkParamKind(spec.child('paramKind'));

  const match = spec.child('matchConstraints');
  checkMatchResources(match);
  if (!match.isSet) match.required();
  else if (match.child('resourceRules').items.length === 0) match.child('resourceRules').required();

  const programs = programsOf(expressionsOf(spec), kubernetes);
  checkConditions(spec.child('matchConditions'), programs.matchConditions);
  spec.child('variables').items.forEach((variable, index) => checkVariable(variable, programs.variables[index]));

  const [validations, annotations] = [spec.child('validations'), spec.child('auditAnnotations')];
  if (validations.items.length + annotations.items.length === 0) {
    validations.required('validations or auditAnnotations must contain at least one item');
  }
  validations.items.forEach((validation, index) => {
    checkExpression(validation.child('expression'), programs.validations[index], 'expression is not specified');
    checkMessages(validation, programs.messages[index]);
    validation.child('reason').allowOneOf(['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
  });
  checkAnnotations(annotations, policyName, programs.auditAnnotations);
}

/** The policy with every expression and name in place, as empty text where it was missing. */
function expressionsOf(spec: Field): PolicyManifest {
  const texts = (list: string, ...names: string[]): Record<string, string>[] =>
    spec.child(list).items.map((item) => Object.fromEntries(names.map((name) => [name, item.child(name).text])));
  const expressions = {
    paramKind: spec.child('paramKind').value,
    matchConditions: texts('matchConditions', 'expression'),
    variables: texts('variables', 'name', 'expression'),
    validations: texts('validations', 'expression', 'messageExpression'),
    auditAnnotations: texts('auditAnnotations', 'valueExpression'),
  };
  return { spec: expressions } as unknown as PolicyManifest;
}

function checkParamKind(paramKind: Field): void {
  const [apiVersion, kind] = [paramKind.child('apiVersion'), paramKind.child('kind')];
  const { group, version } = splitApiVersion(apiVersion.text);
  const together = (problems: string[], prefix = ''): string[] =>
    problems.length > 0 ? [prefix + problems.join()] : [];
  if (apiVersion.text === '') {
    apiVersion.required();
  } else if (version.includes('/')) {
    apiVersion.invalid(`unexpected GroupVersion string: ${apiVersion.text}`);
  } else {
    if (group !== '') apiVersion.invalid(together(formats.dns1123Subdomain(group)), group);
    if (version === '') apiVersion.invalid('version must be specified');
    else apiVersion.invalid(together(formats.dns1035Label(version)), version);
  }
  if (kind.text === '') kind.required();
  else
    kind.invalid(
      together(formats.dns1035Label(kind.text.toLowerCase()), 'may have mixed case, but should otherwise match: '),
    );
}

function checkConditions(conditions: Field, programs: readonly Compiled[]): void {
  const { items } = conditions;
  if (items.length > MAX_MATCH_CONDITIONS) {
    conditions.report(`Too many: ${items.length}: must have at most ${MAX_MATCH_CONDITIONS} items`);
  }
  items.forEach((condition, index) => checkExpression(condition.child('expression'), programs[index]));
  const names = items.map((condition) => condition.child('name'));
  for (const name of names) {
    if (name.text === '') name.required();
    else name.invalid(formats.qualifiedName(name.text));
  }
  refuseDuplicates(names.filter(({ text }) => text !== ''));
}

function checkVariable(variable: Field, program: Compiled | undefined): void {
  const name = variable.child('name');
  if (trimSpace(name.text) === '') name.required('name is not specified');
  else if (!isIdentifier(name.text)) name.invalid('must be a valid CEL identifier');
  checkExpression(variable.child('expression'), program, 'expression is not specified');
}

function checkMessages(validation: Field, program: Compiled | undefined): void {
  const [message, expression] = [validation.child('message'), validation.child('messageExpression')];
  for (const field of [expression, message]) {
    if (field.text !== '' && trimSpace(field.text) === '') field.invalid('must be non-empty if specified');
  }
  if (trimSpace(expression.text) !== '') checkExpression(expression, program);
  if (/[\n\r]/.test(trimSpace(message.text))) message.invalid('must not contain line breaks');
}

function checkAnnotations(annotations: Field, policyName: string, programs: readonly Compiled[]): void {
  const { items } = annotations;
  if (items.length > MAX_AUDIT_ANNOTATIONS) {
    annotations.report(`Invalid value: must not have more than ${MAX_AUDIT_ANNOTATIONS} auditAnnotations`);
  }
  items.forEach((annotation, index) => {
    const [key, expression] = [annotation.child('key'), annotation.child('valueExpression')];
    const qualified = `${policyName}/${key.text}`;
    if (policyName !== '') key.invalid(formats.qualifiedName(qualified), qualified);
    if (Buffer.byteLength(trimSpace(expression.text)) > MAX_VALUE_EXPRESSION_BYTES) {
      expression.required(`must not exceed ${MAX_VALUE_EXPRESSION_BYTES} bytes in length`);
    } else {
      checkExpression(expression, programs[index], 'valueExpression is not specified');
    }
  });
  refuseDuplicates(items.map((annotation) => annotation.child('key')));
}

/** The server repeats the whole expression and draws its own frame. A diagnostic has the file's frame instead. */
function checkExpression(expression: Field, program: Compiled | undefined, whenMissing?: string): void {
  if (trimSpace(expression.text) === '') return expression.required(whenMissing);
  if (!(program instanceof CompileError)) return;
  if (program.issues.length === 0) expression.report(program.message, { cel: {} });
  for (const { message, start, end, since } of program.issues) {
    const help = since && { help: `if all your clusters run ${since} or later, pass \`--kubernetes ${since}\`` };
    expression.report(message, { cel: { start, end }, ...help });
  }
}
