import type { JsonMap, JsonValue, ServiceAccountName } from 'vapc';
import { Secret, ValidatingWebhookConfiguration } from 'vapc/k8s';
import {
  ADMIN,
  allow,
  asAccount,
  CLEANERS,
  ELSEWHERE,
  cleanupFixtures,
  finalizerFixtures,
  SPEC,
  DATA,
  manifest,
  notMatched,
  withMetadata,
  type FixtureObject,
} from '../support/fixtures.js';
import { nodeConfigKind } from './kinds.js';
import type { KeelSettings } from './settings.js';

export function nodeConfigFixtures(settings: KeelSettings): JsonMap[] {
  const { parameters, services, watchConfigMaps } = settings.fields;
  const [firstType] = Object.keys(settings.handlers);
  if (firstType === undefined) throw new TypeError('Keel needs at least one handler');
  const required = (type: string) => Object.entries(settings.handlers[type] ?? {});
  const config = (type: string, spec: JsonMap = {}, overrides: JsonMap = {}) => {
    const given = Object.fromEntries(required(type).map(([key, need]) => [key, need === 'nonEmpty' ? 'value' : '']));
    return manifest(nodeConfigKind(settings), { spec: { type, [parameters]: { ...given, ...overrides }, ...spec } });
  };
  const refused = (deny: string, name: string, spec: JsonMap) => ({ name, object: config(firstType, spec), deny });
  const unknown = { object: config('unknown-handler'), outcome: { deny: 'registeredHandler' } };

  const handlers = Object.keys(settings.handlers).flatMap((type) => [
    { name: `the handler ${type} with what it requires`, object: config(type), ...allow },
    ...required(type).flatMap(([key, need]) =>
      (need === 'nonEmpty' ? [undefined, ''] : [undefined]).map((value) => ({
        name: `the handler ${type} with ${value === undefined ? 'no' : 'an empty'} ${key}`,
        object: config(type, {}, { [key]: value }),
        deny: 'requiredParameters',
        message: key,
      })),
    ),
  ]);
  return [
    ...handlers,
    { name: 'an unknown handler', object: unknown.object, ...unknown.outcome },
    refused('serviceNames', 'a service that is a path', { [services]: ['sshd', '../sshd'] }),
    refused('templatesClosed', 'a service with an open template', { [services]: ['sshd', '{{ .Unit'] }),
    refused('positiveInterval', 'an interval in words', { interval: 'hourly' }),
    refused('validNodeSelector', 'a selector with a space in a key', { nodeSelector: { matchLabels: { 'a b': 'c' } } }),
    refused('configMapNames', 'a ConfigMap in capitals', { [watchConfigMaps]: ['motd', 'MOTD'] }),
    refused('configMapsUnique', 'a ConfigMap twice', { [watchConfigMaps]: ['motd', 'hosts', 'motd'] }),
    ...cleanupFixtures({ ...unknown, ...SPEC, withoutField: unknown.outcome }),
  ];
}

function protectedFixtures(
  object: FixtureObject,
  writer: ServiceAccountName,
  content: { field: string; otherValue: JsonValue },
): JsonMap[] {
  const outcome = { deny: 'onlyItsWriters', reason: 'Forbidden' };
  const deletionFixtures = object.metadata['namespace'] === undefined ? cleanupFixtures : finalizerFixtures;
  return [
    { name: 'its writer creates it', as: asAccount(writer), object, ...allow },
    { name: 'an admin deletes it', as: ADMIN, oldObject: object, ...allow },
    { name: 'someone else creates it', object, ...outcome },
    { name: 'someone else deletes it', oldObject: object, ...outcome },
    { name: 'one of another name', object: withMetadata(object, { name: 'unprotected' }), ...notMatched },
    ...deletionFixtures({ object, outcome, ...content, withoutField: outcome, onDelete: outcome }),
  ];
}

export function webhookSecretFixtures({ tlsSecret, namespace, certManager }: KeelSettings): JsonMap[] {
  const secret = manifest(Secret, { data: { 'tls.crt': 'Y2VydA==' } }, { name: tlsSecret, namespace });
  return [
    ...protectedFixtures(secret, certManager, DATA),
    { name: 'a namesake in another namespace', object: withMetadata(secret, { namespace: ELSEWHERE }), ...notMatched },
    ...CLEANERS.map((cleaner) => ({
      name: `${cleaner} deletes it`,
      as: asAccount(cleaner),
      oldObject: secret,
      ...allow,
    })),
  ];
}

export function webhookConfigurationFixtures({ webhookConfiguration, namespace, caInjector }: KeelSettings): JsonMap[] {
  const webhook = {
    name: 'nodeconfig.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace, name: 'keel-webhook' } },
  };
  const object = manifest(ValidatingWebhookConfiguration, { webhooks: [webhook] }, { name: webhookConfiguration });
  return protectedFixtures(object, caInjector, { field: 'webhooks', otherValue: [{ ...webhook, timeoutSeconds: 1 }] });
}
