import { formats } from '../../../k8s/values/formats.js';
import { refuseDuplicates, type Field } from '../../shared/validation/field.js';
import { checkMatchResources } from '../../shared/validation/match-resources.js';
import { checkSelector, pathSegmentProblems } from '../../shared/validation/metadata.js';

export function checkBindingSpec(spec: Field): void {
  const policyName = spec.child('policyName');
  if (policyName.text === '') policyName.required();
  else policyName.invalid(formats.dns1123Subdomain(policyName.text));
  if (spec.child('paramRef').isSet) checkParamRef(spec.child('paramRef'));
  checkMatchResources(spec.child('matchResources'));
  checkActions(spec.child('validationActions'));
}

function checkParamRef(paramRef: Field): void {
  const [name, selector] = [paramRef.child('name'), paramRef.child('selector')];
  name.invalid(pathSegmentProblems(name.text));
  checkSelector(selector);
  if (name.text === '' && !selector.isSet) paramRef.required('one of name or selector must be specified');
  if (name.text !== '' && selector.isSet) name.report('Forbidden: name and selector are mutually exclusive');

  const action = paramRef.child('parameterNotFoundAction');
  if (action.text === '') action.report('Required value', { help: 'write `Deny` or `Allow`' });
  else action.requireOneOf(['Deny', 'Allow']);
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
