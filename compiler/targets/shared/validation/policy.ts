import type { AnyPolicyManifest, KubernetesVersion } from '#k8s/api';
import { formats, trimSpace } from '#k8s/values';
import { splitApiVersion } from '#k8s/admission';
import { CompileError, isIdentifier } from '#cel';
import { sharedProgramsOf, type ProgramOrError } from '../programs.js';
import type { RoleSpec } from '../roles.js';
import { refuseDuplicates, type Field } from './field.js';
import { checkMatchResources } from './match-resources.js';

const MAX_MATCH_CONDITIONS = 64;

/** Checks that a field holds CEL which compiles in that role. `whenMissing` is the server's detail for an empty one. */
export type CheckCel = (role: RoleSpec, expression: Field, whenMissing?: string) => void;

/** Checks the fields that every policy has. The target checks its own expressions with the function that this returns. */
export function checkSharedPolicySpec(spec: Field, kubernetes: KubernetesVersion): CheckCel {
  spec.child('failurePolicy').allowOneOf(['Fail', 'Ignore']);
  if (spec.child('paramKind').isSet) checkParamKind(spec.child('paramKind'));

  const match = spec.child('matchConstraints');
  checkMatchResources(match);
  if (!match.isSet) match.required();
  else if (match.child('resourceRules').items.length === 0) match.child('resourceRules').required();

  const { matchConditions, variables, compileAs } = sharedProgramsOf(withEmptyTexts(spec), kubernetes);
  checkConditions(spec.child('matchConditions'), matchConditions);
  spec.child('variables').items.forEach((variable, index) => checkVariable(variable, variables[index]));
  return (role, expression, whenMissing) => checkExpression(expression, compileAs(role, expression.text), whenMissing);
}

/** As much of the policy as compiling needs, with empty text for each name or expression that is missing. */
function withEmptyTexts(spec: Field): AnyPolicyManifest {
  const [matchConditions, variables] = ['matchConditions', 'variables'].map((list) =>
    spec
      .child(list)
      .items.map((item) => ({ name: item.child('name').text, expression: item.child('expression').text })),
  );
  return {
    spec: { paramKind: spec.child('paramKind').value, matchConditions, variables },
  } as unknown as AnyPolicyManifest;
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

function checkConditions(conditions: Field, programs: readonly ProgramOrError[]): void {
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

function checkVariable(variable: Field, program: ProgramOrError | undefined): void {
  const name = variable.child('name');
  if (trimSpace(name.text) === '') name.required('name is not specified');
  else if (!isIdentifier(name.text)) name.invalid('must be a valid CEL identifier');
  checkExpression(variable.child('expression'), program, 'expression is not specified');
}

/** The server repeats the whole expression and draws its own frame. A diagnostic has the file's frame instead. */
function checkExpression(expression: Field, program: ProgramOrError | undefined, whenMissing?: string): void {
  if (trimSpace(expression.text) === '') return expression.required(whenMissing);
  if (!(program instanceof CompileError)) return;
  if (program.issues.length === 0) expression.report(program.message, { cel: {} });
  for (const { message, start, end, since } of program.issues) {
    const help = since && { help: `if all your clusters run ${since} or later, pass \`--kubernetes ${since}\`` };
    expression.report(message, { cel: { start, end }, ...help });
  }
}
