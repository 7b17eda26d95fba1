import { isAdmin, isUser, policy, serviceAccount, type Policy } from 'vapc';
import { grants, impersonationLimits, isCleaner } from 'vapc/rules';
import { bindingsFixtures, rolesFixtures } from './fixtures/impersonation.js';
import { protectedAccounts, type KroSettings } from './settings.js';

const AGGREGATOR = serviceAccount('kube-system/clusterrole-aggregation-controller');

/** Only admins hand out impersonation that is unnamed, or that reaches a platform's controller. */
export function impersonation(settings: KroSettings): Policy[] {
  const controller = serviceAccount(settings.controller);
  const { roles, bindings } = impersonationLimits({
    users: protectedAccounts(settings).map((account) => serviceAccount(account)),
    groups: settings.protectedGroups,
  });
  return [
    policy({
      name: `${settings.prefix}-impersonation-roles`,
      ...roles,
      invariants: {
        // Stated as the authorizer reads a rule: no names means every name.
        onlyAdminsLetOthersBecomeKro: {
          denies: ({ object, oldObject, request, authorizer }) =>
            oldObject?.metadata.deletionTimestamp === undefined &&
            !isCleaner(request.userInfo) &&
            !isUser(request.userInfo, AGGREGATOR) &&
            !isAdmin(authorizer) &&
            (object.rules ?? []).some(
              (rule) =>
                grants(rule, { verb: 'impersonate', resource: 'users' }) &&
                (!rule.resourceNames?.length || rule.resourceNames.includes(controller.username)),
            ),
        },
        adminsAreNeverDenied: { admits: ({ authorizer }) => isAdmin(authorizer) },
      },
      fixtures: rolesFixtures(settings),
    }),
    policy({
      name: `${settings.prefix}-impersonation-bindings`,
      ...bindings,
      invariants: { adminsAreNeverDenied: { admits: ({ authorizer }) => isAdmin(authorizer) } },
      fixtures: bindingsFixtures(settings),
    }),
  ];
}
