/** Gatekeeper. Each constraint becomes a policy: its template's CEL, with the constraint's parameters as constants. */
import { ownValue, subdocument, valueAt, type Document, type Json } from '#base';
import type { ValidationAction } from '#k8s/api';
import { itemsAt, malformed, namedCelAt, stringAt, stringsAt, validationsAt } from '../cel-forms/cel-policy.js';
import { keptMetadata } from '../cel-forms/metadata.js';
import { writeCelPolicy } from '../cel-forms/write.js';
import { Untranslatable, type ImportContext, type PolicyTranslation, type SourceFormat } from '../format.js';
import { identityOf } from '../translations.js';
import { constraintMatch } from './match.js';
import { withParameters } from './parameters.js';

const KEEP = 'keep it in Gatekeeper';

const ACTIONS = new Map<string, ValidationAction>([
  ['deny', 'Deny'],
  ['warn', 'Warn'],
  ['dryrun', 'Audit'],
]);

const ADMISSION_POINTS = ['*', 'validation.gatekeeper.sh', 'vap.k8s.io'];

/** The first word of an API group of Gatekeeper's, such as `constraints`. */
export function gatekeeperGroupOf(value: Json): string | undefined {
  const apiVersion = ownValue(value, 'apiVersion');
  return typeof apiVersion === 'string' ? /^(\w+)\.gatekeeper\.sh\//.exec(apiVersion)?.[1] : undefined;
}

export const gatekeeperFormat: SourceFormat = {
  isPolicy: (value) => ['constraints', 'templates', 'mutations', 'expansion'].includes(gatekeeperGroupOf(value) ?? ''),
  translate(document, context) {
    switch (gatekeeperGroupOf(document.value)) {
      case 'constraints':
        return translateConstraint(document, context);
      case 'templates':
        return checkTemplate(document, context);
      case 'mutations':
        throw new Untranslatable("vapc has no translation for Gatekeeper's mutators", `${KEEP}, or write it by hand`);
      default:
        throw new Untranslatable(
          'it has Gatekeeper test the Pods that a workload would make, and the imported policies test only the kinds that they name',
          'add the workloads to their `resources`, and read `podSpec(object)` of vapc/rules',
        );
    }
  },
};

const constraintKindOf = ({ value }: Document): Json | undefined =>
  gatekeeperGroupOf(value) === 'templates' ? valueAt(value, ['spec', 'crd', 'spec', 'names', 'kind']) : undefined;

/** A template is reported through its constraints, if it has any. */
function checkTemplate(template: Document, { documents }: ImportContext): PolicyTranslation {
  const kind = constraintKindOf(template);
  const isUsed = documents.some(
    (one) => gatekeeperGroupOf(one.value) === 'constraints' && identityOf(one).kind === kind,
  );
  if (isUsed) return { modules: [], imported: [], leftOut: [] };
  celSourceOf(template);
  throw new Untranslatable('no constraint in the input uses it', 'import it together with its constraints');
}

function translateConstraint(constraint: Document, context: ImportContext): PolicyTranslation {
  const { kind, name } = identityOf(constraint);
  const template = context.documents.findLast((one) => constraintKindOf(one) === kind);
  if (!template) throw new Untranslatable('its ConstraintTemplate is not in the input', 'import the two together');
  const { target, source } = celSourceOf(template);
  const { match, conditions, used } = constraintMatch(constraint, stringsAt(target, 'operations'), context);
  const logic = withParameters(
    {
      conditions: namedCelAt(source, 'matchConditions'),
      variables: namedCelAt(source, 'variables'),
      validations: validationsAt(source, 'validations'),
    },
    { constraint, template, match },
  );
  const translation = writeCelPolicy(
    {
      ...logic,
      conditions: [...conditions, ...logic.conditions],
      metadata: keptMetadata(context.claimName(name), template, constraint),
      match,
      actions: actionsOf(constraint),
      failurePolicy: stringAt(source, 'failurePolicy') === 'Ignore' ? 'Ignore' : 'Fail',
      span: () => constraint.span(['spec']),
    },
    name,
    context,
  );
  return { ...translation, used };
}

/** Where a template has both CEL and Rego, Gatekeeper runs the CEL. */
function celSourceOf(template: Document): { target: Document; source: Document } {
  for (const target of itemsAt(template, 'spec', 'targets')) {
    const code = itemsAt(target, 'code').find((one) => stringAt(one, 'engine') === 'K8sNativeValidation');
    if (code) return { target, source: subdocument(code, ['source']) };
  }
  throw new Untranslatable(
    `the template ${identityOf(template).name} is written in Rego, and only CEL can be imported`,
    `${KEEP}, or write it by hand`,
    template.span(['spec', 'targets']),
  );
}

function actionsOf(constraint: Document): ValidationAction[] {
  const actionAt = (document: Document, ...path: string[]): ValidationAction => {
    const action = ACTIONS.get(stringAt(document, ...path) ?? 'deny');
    if (!action) throw malformed(document, path, 'deny, warn or dryrun');
    return action;
  };
  if (stringAt(constraint, 'spec', 'enforcementAction') !== 'scoped')
    return [actionAt(constraint, 'spec', 'enforcementAction')];
  const atAdmission = itemsAt(constraint, 'spec', 'scopedEnforcementActions').filter((scoped) =>
    itemsAt(scoped, 'enforcementPoints').some((point) => ADMISSION_POINTS.includes(stringAt(point, 'name') ?? '')),
  );
  if (atAdmission.length > 0) return atAdmission.map((scoped) => actionAt(scoped, 'action'));
  const span = constraint.span(['spec', 'scopedEnforcementActions']);
  throw new Untranslatable(
    'none of its actions is for admission, and a native policy only answers requests',
    KEEP,
    span,
  );
}
