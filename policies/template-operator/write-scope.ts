import { isUser, policy, serviceAccount, type Policy } from 'vapc';
import { namespaceScopedWriter } from 'vapc/rules';
import { writeScopeFixtures } from './fixtures/rendered-objects.js';
import type { TemplateOperatorSettings } from './settings.js';

/** What the operator renders for an instance stays in that instance's namespace. */
export function writeScope(settings: TemplateOperatorSettings): Policy {
  const { prefix, ownerLabel, trustedNamespaces } = settings;
  const operator = serviceAccount(settings.operator);
  return policy({
    name: `${prefix}-write-scope`,
    ...namespaceScopedWriter({
      writer: operator,
      ownerLabel,
      trustedNamespaces,
      message: (owner) =>
        `${prefix}: a TemplateInstance in namespace ${owner} may only write objects in its own namespace`,
    }),
    invariants: {
      noTenantCreatesOutsideItsNamespace: {
        denies: ({ object, oldObject, request }) => {
          const owner = object?.metadata.labels?.[ownerLabel];
          return (
            isUser(request.userInfo, operator) &&
            oldObject === null &&
            request.subResource === undefined &&
            owner !== undefined &&
            !trustedNamespaces.includes(owner) &&
            object?.metadata.namespace !== owner
          );
        },
      },
      otherUsersAreNeverDenied: { admits: ({ request }) => !isUser(request.userInfo, operator) },
    },
    fixtures: writeScopeFixtures(settings),
  });
}
