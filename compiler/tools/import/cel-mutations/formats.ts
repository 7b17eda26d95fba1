/** Kyverno's MutatingPolicy, and Kubernetes' own MutatingAdmissionPolicy with its bindings. */
import { ownValue, valueAt, type Document } from '#base';
import type { BindingManifest, PolicyManifest } from '#k8s/api';
import { celExceptionsOf } from '../cel-forms/cel-exceptions.js';
import {
  itemsAt,
  malformed,
  mapAt,
  namedCelAt,
  stringAt,
  type NamedCel,
  type SourceCel,
} from '../cel-forms/cel-policy.js';
import { inNativeCel } from '../cel-forms/kyverno-libraries.js';
import { keptMetadata } from '../cel-forms/metadata.js';
import { joinedCel, withoutUnusedVariables } from '../cel-forms/rewrite.js';
import { matchWithControllers } from '../cel-forms/validating-policy.js';
import { Untranslatable, type SourceFormat } from '../format.js';
import { templatePathOf } from '../kyverno/autogen.js';
import { kyvernoKindOf } from '../kyverno/other-kinds.js';
import { selectedParams } from '../param-objects.js';
import { identityOf } from '../translations.js';
import { writeCelMutation, type CelMutation, type MutationLogic } from './write-mutations.js';

export const mutatingAdmissionPolicyFormat: SourceFormat = {
  isPolicy: (value) => ownValue(value, 'kind') === 'MutatingAdmissionPolicy',
  translate(policy, context) {
    const { name } = identityOf(policy);
    const logic = logicOf(policy);
    const bindings = context.documents.filter(
      (one) =>
        identityOf(one).kind === 'MutatingAdmissionPolicyBinding' &&
        valueAt(one.value, ['spec', 'policyName']) === name,
    );
    const paramKind = mapAt(policy, 'spec', 'paramKind') as CelMutation['paramKind'];
    const paramObjects = selectedParams(
      policy.value as unknown as PolicyManifest,
      bindings.map(({ value }) => value as unknown as BindingManifest),
      context.documents,
    );
    const translation = writeCelMutation(
      {
        ...commonPartsOf(policy, context.claimName(name)),
        match: mapAt(policy, 'spec', 'matchConstraints') ?? {},
        logicFor: () => logic,
        paramKind,
        paramObjects,
        bindings: bindings.map((binding) => ({
          name: identityOf(binding).name,
          match: mapAt(binding, 'spec', 'matchResources'),
          paramRef: mapAt(binding, 'spec', 'paramRef'),
        })),
      },
      context,
    );
    return { ...translation, used: [...bindings, ...paramObjects] };
  },
};

export const mutatingPolicyFormat: SourceFormat = {
  isPolicy: (value) => /^(Namespaced)?MutatingPolicy$/.test(kyvernoKindOf(value) ?? ''),
  translate(policy, context) {
    refuseOtherModes(policy);
    const { match, controllers } = matchWithControllers(policy);
    const native = <T extends SourceCel>(cel: T): T => ({ ...cel, text: inNativeCel(cel) });
    const { conditions, variables, mutations } = logicOf(policy);
    const logic = {
      conditions: conditions.map(native),
      variables: variables.map(native),
      mutations: mutations.map(native),
    };
    const exceptions = celExceptionsOf(policy, context.documents);
    const spared = exceptions.map((one): NamedCel => ({
      name: `not-${identityOf(one).name}`,
      text: `!(${joinedCel('&&', namedCelAt(one, 'spec', 'matchConditions').map(native))})`,
      span: () => one.span(['spec']),
    }));
    const logicFor: CelMutation['logicFor'] = (kind = '') => {
      const own = controllers.includes(kind) ? { ...forController(logic, kind), isImplied: true } : logic;
      return { ...own, conditions: [...spared, ...own.conditions] };
    };
    const common = commonPartsOf(policy, context.claimName(identityOf(policy).name));
    return { ...writeCelMutation({ ...common, match, logicFor, isOfKyverno: true }, context), used: exceptions };
  },
};

function commonPartsOf(
  policy: Document,
  name: string,
): Pick<CelMutation, 'rule' | 'metadata' | 'ignoresErrors' | 'reinvocationPolicy' | 'span'> {
  return {
    rule: identityOf(policy).name,
    metadata: keptMetadata(name, policy),
    ignoresErrors: stringAt(policy, 'spec', 'failurePolicy') === 'Ignore',
    reinvocationPolicy: stringAt(policy, 'spec', 'reinvocationPolicy'),
    span: () => policy.span(['spec']),
  };
}

function logicOf(policy: Document): MutationLogic {
  for (const rule of itemsAt(policy, 'spec', 'matchConstraints', 'resourceRules')) {
    const lacking = ['apiGroups', 'apiVersions', 'resources', 'operations'].find(
      (key) => itemsAt(rule, key).length === 0,
    );
    if (lacking) throw malformed(rule, [lacking], 'given');
  }
  const mutations = itemsAt(policy, 'spec', 'mutations').map((item) => {
    const isJsonPatch = stringAt(item, 'patchType') === 'JSONPatch';
    const path = [isJsonPatch ? 'jsonPatch' : 'applyConfiguration', 'expression'];
    const text = stringAt(item, ...path);
    if (text === undefined) throw malformed(item, path, 'given');
    return { isJsonPatch, text, span: () => item.span(path) };
  });
  const conditions = namedCelAt(policy, 'spec', 'matchConditions');
  const { variables } = withoutUnusedVariables({
    conditions,
    variables: namedCelAt(policy, 'spec', 'variables'),
    validations: mutations.map((check) => ({ check })),
  });
  return { conditions, variables, mutations };
}

function refuseOtherModes(policy: Document): void {
  const at = ['spec', 'evaluation'];
  if (
    valueAt(policy.value, [...at, 'mutateExisting', 'enabled']) === true ||
    mapAt(policy, 'spec', 'targetMatchConstraints')
  )
    throw new Untranslatable(
      'it changes objects that exist already, and a native policy changes only the object of the request',
      'keep it in Kyverno, or match the targets themselves and apply them again',
      policy.span(at),
    );
  if (
    valueAt(policy.value, [...at, 'admission', 'enabled']) === false ||
    (stringAt(policy, ...at, 'mode') ?? 'Kubernetes') !== 'Kubernetes'
  )
    throw new Untranslatable(
      "it does not run on Kubernetes' requests, and a native policy runs on nothing else",
      'keep it in Kyverno',
      policy.span(at),
    );
}

/** Kyverno extends a policy for Pods by replacing text in its conditions and ApplyConfigurations, and in nothing else. */
function forController({ conditions, variables, mutations }: MutationLogic, kind: string): MutationLogic {
  const path = templatePathOf(kind)!;
  const converted = <T extends SourceCel>(cel: T): T => {
    const text = cel.text
      .replace(/([oO]bject)\.(spec|metadata\.(?:labels|annotations))/g, `$1.${path.join('.')}.$2`)
      .trim();
    const wrapped = path.reduceRight((inner, key) => `Object{${key}: ${inner}}`, text);
    return { ...cel, text: text.startsWith('Object{') ? wrapped : text };
  };
  return {
    conditions: conditions.map(converted),
    variables,
    mutations: mutations.map((one) => (one.isJsonPatch ? one : converted(one))),
  };
}
