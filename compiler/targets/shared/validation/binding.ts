import { formats } from '#k8s/values';
import type { Field } from './field.js';
import { checkMatchResources } from './match-resources.js';
import { checkSelector, pathSegmentProblems } from './metadata.js';

/** Checks the fields that every binding has. */
export function checkSharedBindingSpec(spec: Field, { hasDefaultAction = false } = {}): void {
  const policyName = spec.child('policyName');
  if (policyName.text === '') policyName.required();
  else policyName.invalid(formats.dns1123Subdomain(policyName.text));
  if (spec.child('paramRef').isSet) checkParamRef(spec.child('paramRef'), hasDefaultAction);
  checkMatchResources(spec.child('matchResources'));
}

function checkParamRef(paramRef: Field, hasDefaultAction: boolean): void {
  const [name, selector] = [paramRef.child('name'), paramRef.child('selector')];
  name.invalid(pathSegmentProblems(name.text));
  checkSelector(selector);
  if (name.text === '' && !selector.isSet) paramRef.required('one of name or selector must be specified');
  if (name.text !== '' && selector.isSet) name.report('Forbidden: name and selector are mutually exclusive');

  const action = paramRef.child('parameterNotFoundAction');
  if (hasDefaultAction && !action.isSet) return;
  if (action.text === '') action.report('Required value', { help: 'write `Deny` or `Allow`' });
  else action.requireOneOf(['Deny', 'Allow']);
}
