import { policy, serviceAccount, type Policy } from 'vapc';
import { Secret, ValidatingWebhookConfiguration } from 'vapc/k8s';
import { protectedObject } from 'vapc/rules';
import { webhookConfigurationFixtures, webhookSecretFixtures } from './fixtures.js';
import type { KeelSettings } from './settings.js';

/** Whoever replaces the webhook's certificate can answer in its place. */
export function webhookSecret(settings: KeelSettings): Policy {
  const { prefix, tlsSecret, namespace, certManager } = settings;
  return policy({
    name: `${prefix}-webhook-secret`,
    ...protectedObject(Secret, { name: tlsSecret, namespace, writers: [serviceAccount(certManager)] }),
    fixtures: webhookSecretFixtures(settings),
  });
}

/** Whoever changes the webhook's registration can turn it off. */
export function webhookConfiguration(settings: KeelSettings): Policy {
  const { prefix, webhookConfiguration: name, caInjector } = settings;
  return policy({
    name: `${prefix}-webhook-configuration`,
    ...protectedObject(ValidatingWebhookConfiguration, { name, writers: [serviceAccount(caInjector)] }),
    fixtures: webhookConfigurationFixtures(settings),
  });
}
