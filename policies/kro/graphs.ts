import { can, isAdmin, isUser, policy, serviceAccount, type Authorizer, type Policy } from 'vapc';
import { isCleaner, notOnlyCleaningUp, notOnlyRemovingFinalizers } from 'vapc/rules';
import { authorsFixtures, definitionsFixtures, identityFixtures } from './fixtures/graphs.js';
import { definitionKind, graphKind, type Graph } from './kinds.js';
import type { KroSettings } from './settings.js';

/** The service account, of the Graph's own namespace, as which kro applies it. */
const account = (graph: Graph): string => graph.spec?.serviceAccountName || 'default';

/** Whoever can create Pods in a namespace can already run as any of its service accounts. */
function mayActAs(graph: Graph, authorizer: Authorizer): boolean {
  const { namespace } = graph.metadata;
  return (
    can(authorizer, 'impersonate', { resource: 'serviceaccounts', namespace, name: account(graph) }) ||
    can(authorizer, 'create', { resource: 'pods', namespace })
  );
}

const needs = (graph: Graph): string =>
  `permission to impersonate the service account ${account(graph)}, or to create Pods in its namespace`;

/** No Graph is applied with kro's own rights, whoever asks. */
export function graphIdentity(settings: KroSettings): Policy {
  const [namespace, name] = settings.controller.split('/');
  return policy({
    name: `${settings.prefix}-graph-identity`,
    resources: [graphKind(settings)],
    when: { notOnlyCleaningUp },
    rules: {
      notKroItself: {
        check: ({ object }) => object.metadata.namespace !== namespace || account(object) !== name,
        message: `a Graph may not be applied as kro's own service account, ${settings.controller}`,
        reason: 'Forbidden',
      },
    },
    fixtures: identityFixtures(settings),
  });
}

/** To create, update or delete a Graph is to act as its service account. */
export function graphAuthors(settings: KroSettings): Policy {
  const controller = serviceAccount(settings.controller);
  return policy({
    name: `${settings.prefix}-graph-authors`,
    resources: [graphKind(settings)],
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    when: {
      notTheController: ({ request }) => !isUser(request.userInfo, controller),
      notACleaner: ({ request }) => !isCleaner(request.userInfo),
      notOnlyRemovingFinalizers,
    },
    rules: {
      mayActAsNewAccount: {
        check: ({ object, authorizer }) => object === null || mayActAs(object, authorizer),
        message: ({ object }) => `writing this Graph needs ${needs(object!)}`,
        reason: 'Forbidden',
      },
      mayActAsOldAccount: {
        check: ({ oldObject, authorizer }) => oldObject === null || mayActAs(oldObject, authorizer),
        message: ({ oldObject }) => `changing or deleting this Graph needs ${needs(oldObject!)}`,
        reason: 'Forbidden',
      },
    },
    fixtures: authorsFixtures(settings),
  });
}

/** An unrestricted kro applies whatever a definition says, so writing one is admin access. */
export function definitions(settings: KroSettings): Policy {
  const controller = serviceAccount(settings.controller);
  return policy({
    name: `${settings.prefix}-definitions`,
    resources: [definitionKind(settings)],
    when: { notOnlyCleaningUp },
    rules: {
      onlyAdminsAndKro: {
        check: ({ request, authorizer }) => isUser(request.userInfo, controller) || isAdmin(authorizer),
        message: 'kro is unrestricted, so only admins may write a ResourceGraphDefinition',
        reason: 'Forbidden',
      },
    },
    fixtures: definitionsFixtures(settings),
  });
}
