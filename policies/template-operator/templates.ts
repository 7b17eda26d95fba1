import { can, policy, type Policy } from 'vapc';
import { notOnlyCleaningUp } from 'vapc/rules';
import { asDefaults } from '../support/options.js';
import { instancesFixtures, targetNamespacesFixtures, templatesFixtures } from './fixtures/templates.js';
import { instanceKind, templateKind, type ObjectReference, type Template, type TemplateInstance } from './kinds.js';
import type { TemplateOperatorSettings } from './settings.js';

/** A reference that names no namespace means the instance's own. */
const isLocal = (reference: ObjectReference | undefined, instance: TemplateInstance): boolean =>
  !reference?.namespace || reference.namespace === instance.metadata.namespace;

/** An instance reads beyond its namespace only as a service account that its author may act as. */
export function instances(settings: TemplateOperatorSettings): Policy {
  const field = asDefaults(settings.fields);
  const accountPath = `spec.${field.serviceAccountRef}.${field.serviceAccountName}`;
  const account = (instance: TemplateInstance | null): string =>
    instance?.spec?.[field.serviceAccountRef]?.[field.serviceAccountName] ?? '';
  return policy({
    name: `${settings.prefix}-instances`,
    resources: [instanceKind(settings)],
    when: { notOnlyCleaningUp },
    rules: {
      crossNamespaceReadsNeedAnAccount: {
        check: ({ object }) =>
          account(object) !== '' ||
          (object.spec?.[field.parameters] ?? []).every(
            ({ valueFrom }) => isLocal(valueFrom?.secretKeyRef, object) && isLocal(valueFrom?.configMapKeyRef, object),
          ),
        message: `a parameter may read from another namespace only if ${accountPath} is set`,
      },
      mayImpersonateTheAccount: {
        check: ({ object, oldObject, authorizer }) =>
          account(object) === '' ||
          account(object) === account(oldObject) ||
          can(authorizer, 'impersonate', {
            resource: 'serviceaccounts',
            namespace: object.metadata.namespace,
            name: account(object),
          }),
        message: ({ object }) =>
          `setting ${accountPath} needs permission to impersonate the service account ${account(object)}`,
        reason: 'Forbidden',
      },
    },
    fixtures: instancesFixtures(settings),
  });
}

/** A Template shows no Secret, and says whom it is for. */
export function templates(settings: TemplateOperatorSettings): Policy {
  const field = asDefaults(settings.fields);
  const targets = (template: Template): readonly string[] => template.spec?.[field.targetNamespaces] ?? [];
  return policy({
    name: `${settings.prefix}-templates`,
    resources: [templateKind(settings)],
    when: { notOnlyCleaningUp },
    rules: {
      noSecretInStatus: {
        check: ({ object }) =>
          !(object.spec?.[field.parameters] ?? []).some(
            (parameter) => parameter.exposeInStatus && parameter.valueFrom?.secretKeyRef !== undefined,
          ),
        message: 'a parameter with exposeInStatus may not take its value from a Secret',
      },
      namesItsTargets: {
        check: ({ object }) => targets(object).length > 0 && !targets(object).some((name) => name.includes('*')),
        message: `spec.${field.targetNamespaces} must list at least one namespace, and hold no *`,
      },
    },
    fixtures: templatesFixtures(settings),
  });
}

/** A provider's Template is instantiated only where it is meant for. Each of them is a param in turn. */
export function targetNamespaces(settings: TemplateOperatorSettings): Policy {
  const { prefix, providerNamespace } = settings;
  const field = asDefaults(settings.fields);
  return policy({
    name: `${prefix}-target-namespaces`,
    resources: [instanceKind(settings)],
    params: templateKind(settings),
    when: {
      refersToTheTemplate: ({ object, params }) => {
        const reference = object.spec?.[field.templateRef];
        return (
          reference?.name === params.metadata.name &&
          (reference.namespace || object.metadata.namespace) === providerNamespace
        );
      },
      notOnlyCleaningUp,
    },
    rules: {
      inATargetNamespace: {
        check: ({ object, params }) =>
          (params.spec?.[field.targetNamespaces] ?? []).some((name) => name === object.metadata.namespace),
        message: ({ object, params }) =>
          `the Template ${providerNamespace}/${params.metadata.name} is not offered to the namespace ${object.metadata.namespace}`,
        reason: 'Forbidden',
      },
    },
    bindings: [{ paramRef: { namespace: providerNamespace, selector: {}, parameterNotFoundAction: 'Allow' } }],
    fixtures: targetNamespacesFixtures(settings),
  });
}
