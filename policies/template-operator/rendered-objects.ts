/** What others may do to the objects that the operator renders, and to the marks by which it knows them. */
import {
  isAdmin,
  isNode,
  isServiceAccount,
  isUser,
  policy,
  serviceAccount,
  type KubernetesObject,
  type Policy,
  type Request,
} from 'vapc';
import { everythingButStatus, isCleaner, notOnlyRemovingFinalizers } from 'vapc/rules';
import {
  adoptionFixtures,
  driftFixtures,
  finalizersFixtures,
  ownerLabelFixtures,
  strictLabelFixtures,
} from './fixtures/rendered-objects.js';
import type { TemplateOperatorSettings } from './settings.js';

type Condition = (context: { readonly request: Request }) => boolean;

export function exemptions({
  operator,
  controlPlane,
}: TemplateOperatorSettings): Record<'notTheOperator' | 'notTheControlPlane', Condition> {
  const operatorUser = serviceAccount(operator);
  return {
    notTheOperator: ({ request }) => !isUser(request.userInfo, operatorUser),
    notTheControlPlane: ({ request: { userInfo } }) =>
      !isUser(userInfo, ...controlPlane.users) &&
      !controlPlane.serviceAccountsOf.some((namespace) => isServiceAccount(userInfo, namespace)),
  };
}

/** A strictly synced object is changed only through its instance: admins are no exception. */
export function drift(settings: TemplateOperatorSettings): Policy {
  const { key, value } = settings.strictLabel;
  return policy({
    name: `${settings.prefix}-drift`,
    ...everythingButStatus,
    operations: ['UPDATE', 'DELETE'],
    objectSelector: { matchLabels: { [key]: value } },
    when: {
      ...exemptions(settings),
      notACleaner: ({ request }) => !isCleaner(request.userInfo),
      // A deleted Pod stays, and its namespace with it, until its kubelet deletes it once more.
      notAKubeletFinishingDeletion: ({ oldObject, request }) =>
        !(
          request.operation === 'DELETE' &&
          oldObject.metadata.deletionTimestamp !== undefined &&
          isNode(request.userInfo)
        ),
      notOnlyRemovingFinalizers,
    },
    rules: {
      strictObjectsAreTheOperators: {
        check: ({ oldObject }) => oldObject.metadata.labels?.[key] !== value,
        message: `only the Template Operator changes or deletes an object labelled ${key}: ${value}; edit its TemplateInstance`,
        reason: 'Forbidden',
      },
    },
    fixtures: driftFixtures(settings),
  });
}

/** Only the operator makes an object strict. Otherwise a tenant could make its RoleBinding impossible to revoke. */
export function strictLabel(settings: TemplateOperatorSettings): Policy {
  const { key, value } = settings.strictLabel;
  return policy({
    name: `${settings.prefix}-strict-label`,
    ...everythingButStatus,
    // This matches where the new object or the old one is strict. So if the old one is not, the new one is.
    objectSelector: { matchLabels: { [key]: value } },
    when: exemptions(settings),
    rules: {
      notMadeStrict: {
        check: ({ oldObject }) => oldObject?.metadata.labels?.[key] === value,
        message: `only the Template Operator may set the label ${key}: ${value}`,
        reason: 'Forbidden',
      },
    },
    fixtures: strictLabelFixtures(settings),
  });
}

/** Without its finalizer, an instance would go and leave what it rendered behind. */
export function finalizers(settings: TemplateOperatorSettings): Policy {
  const { prefix, finalizerPrefix } = settings;
  const held = (object: KubernetesObject): readonly string[] => object.metadata.finalizers ?? [];
  return policy({
    name: `${prefix}-finalizers`,
    // Removing a finalizer is the very thing that this policy guards.
    skipDefaults: ['notOnlyCleaningUp', 'notOnlyRemovingFinalizers'],
    ...everythingButStatus,
    operations: ['UPDATE'],
    when: {
      notTheOperator: exemptions(settings).notTheOperator,
      removesAnOperatorFinalizer: ({ object, oldObject }) =>
        held(oldObject).some((name) => name.startsWith(finalizerPrefix) && !held(object).includes(name)),
    },
    rules: {
      onlyAdminsRemoveThem: {
        check: ({ authorizer }) => isAdmin(authorizer),
        message: `only the Template Operator and admins may remove a finalizer that starts with ${finalizerPrefix}`,
        reason: 'Forbidden',
      },
    },
    fixtures: finalizersFixtures(settings),
  });
}

/** The write scope trusts the owner label, so it is the operator's alone. */
export function ownerLabel(settings: TemplateOperatorSettings): Policy {
  const label = settings.ownerLabel;
  return policy({
    name: `${settings.prefix}-owner-label`,
    ...everythingButStatus,
    objectSelector: { matchExpressions: [{ key: label, operator: 'Exists' }] },
    when: exemptions(settings),
    rules: {
      ownerUnchanged: {
        check: ({ object, oldObject }) => object.metadata.labels?.[label] === oldObject?.metadata.labels?.[label],
        message: `only the Template Operator may set, change or remove the label ${label}`,
        reason: 'Forbidden',
      },
    },
    fixtures: ownerLabelFixtures(settings),
  });
}

/** Whether `reference`, such as `shop/app`, names an instance in the namespace of `object`. */
export function namesLocalInstance(reference: string, object: KubernetesObject, separator: string): boolean {
  const parts = reference.split(separator);
  return parts.length === 2 && parts[0] === object.metadata.namespace && parts[1] !== '';
}

/** An object is offered for adoption only to an instance in its own namespace. */
export function adoption(settings: TemplateOperatorSettings): Policy {
  const { annotation, separator } = settings.instanceRef;
  const instanceRef = (object: KubernetesObject | null): string | undefined =>
    object?.metadata.annotations?.[annotation];
  return policy({
    name: `${settings.prefix}-adoption`,
    ...everythingButStatus,
    when: {
      ...exemptions(settings),
      setsTheAnnotation: ({ object, oldObject }) =>
        instanceRef(object) !== undefined && instanceRef(object) !== instanceRef(oldObject),
    },
    rules: {
      instanceInOwnNamespace: {
        check: ({ object, authorizer }) =>
          namesLocalInstance(instanceRef(object) ?? '', object, separator) || isAdmin(authorizer),
        message: `${annotation} must name a TemplateInstance in the object's own namespace, as NAMESPACE${separator}NAME`,
        reason: 'Forbidden',
      },
    },
    fixtures: adoptionFixtures(settings),
  });
}
