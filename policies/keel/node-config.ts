import { policy, type Policy, type Rule } from 'vapc';
import { isDnsSubdomain, isLabelSelector, isPositiveDuration, notOnlyCleaningUp } from 'vapc/rules';
import { asDefaults } from '../support/options.js';
import { nodeConfigFixtures } from './fixtures.js';
import { nodeConfigKind, type NodeConfig } from './kinds.js';
import type { HandlerParameters, KeelSettings } from './settings.js';

/** No leading dash, and no separator, glob, space or control character anywhere. */
const SERVICE_NAME = /^[^-/\\*?[\]\p{Z}\p{Cc}][^/\\*?[\]\p{Z}\p{Cc}]*$/u;
/** A `{{` with no `}}` after it. */
const UNCLOSED_ACTION = /\{\{(\}?[^}])*\}?$/;

const isTemplate = (text: string): boolean => text.includes('{{');
const isClosed = (text: string): boolean => !UNCLOSED_ACTION.test(text);

const describe = ([type, handler]: [string, HandlerParameters]): string =>
  `${type} needs ${Object.entries(handler)
    .map(([key, need]) => (need === 'nonEmpty' ? `a non-empty ${key}` : key))
    .join(' and ')}`;

/** What Keel's webhook checks, but for the syntax inside a template's `{{ }}`. */
export function nodeConfig(settings: KeelSettings): Policy {
  const field = asDefaults(settings.fields);
  const types = Object.keys(settings.handlers);
  const demanding = Object.entries(settings.handlers).filter(([, handler]) => Object.keys(handler).length > 0);

  const parameters = (config: NodeConfig) => config.spec?.[field.parameters] ?? {};
  const services = (config: NodeConfig) => config.spec?.[field.services] ?? [];
  const watched = (config: NodeConfig) => config.spec?.[field.watchConfigMaps] ?? [];
  const satisfies = (config: NodeConfig, handler: HandlerParameters): boolean =>
    Object.entries(handler).every(([key, need]) =>
      need === 'nonEmpty' ? (parameters(config)[key] ?? '') !== '' : Object.hasOwn(parameters(config), key),
    );
  const requiredParameters: Rule<NodeConfig> = {
    check: ({ object }) =>
      demanding.every(([type, handler]) => object.spec?.type !== type || satisfies(object, handler)),
    message: `spec.${field.parameters} lacks a required key: ${demanding.map(describe).join('; ')}`,
  };

  return policy({
    name: `${settings.prefix}-node-config`,
    resources: [nodeConfigKind(settings)],
    when: { notOnlyCleaningUp },
    rules: {
      registeredHandler: {
        check: ({ object }) => types.includes(object.spec?.type ?? ''),
        message: `spec.type must be a registered handler: ${types.join(', ')}`,
      },
      // A rule that can never fail would stop the build.
      ...(demanding.length > 0 && { requiredParameters }),
      serviceNames: {
        check: ({ object }) => services(object).every((name) => isTemplate(name) || SERVICE_NAME.test(name)),
        message: `a name in spec.${field.services} may not be empty, start with -, or hold whitespace, a control character or any of / \\ * ? [ ]`,
      },
      templatesClosed: {
        check: ({ object }) => Object.values(parameters(object)).every(isClosed) && services(object).every(isClosed),
        message: `each {{ in spec.${field.parameters} and spec.${field.services} must be closed by a later }}`,
      },
      positiveInterval: {
        check: ({ object }) => object.spec?.interval === undefined || isPositiveDuration(object.spec.interval),
        message: 'spec.interval must be a positive Go duration, such as 30s or 1h30m',
      },
      validNodeSelector: {
        check: ({ object }) => isLabelSelector(object.spec?.nodeSelector ?? {}),
        message:
          'spec.nodeSelector must be a label selector: valid keys and values, In or NotIn with values, Exists or DoesNotExist without',
      },
      configMapNames: {
        check: ({ object }) => watched(object).every(isDnsSubdomain),
        message: `each name in spec.${field.watchConfigMaps} must be a valid ConfigMap name`,
      },
      configMapsUnique: {
        check: ({ object }) => new Set(watched(object)).size === watched(object).length,
        message: `spec.${field.watchConfigMaps} may name each ConfigMap only once`,
      },
    },
    accept: { 'cost-limit:configMapsUnique': 'no node watches hundreds of ConfigMaps, and such a list is refused' },
    fixtures: nodeConfigFixtures(settings),
  });
}
