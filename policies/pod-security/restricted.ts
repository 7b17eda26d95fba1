/** What restricted asks beyond baseline: no root, no capabilities, and only the core kinds of volume. */
import { containers, podSpec, type Workload } from 'vapc/rules';
import { relaxesUserNamespaces, VOLUME_TYPES } from './allowed.js';
import {
  defaultProcMount,
  everyContainer,
  everyContext,
  everyVolume,
  unlessInUserNamespace,
  unlessPod,
  type PodRule,
} from './parts.js';
import type { PodSecuritySettings } from './settings.js';

const VOLUME_FIELDS = ['name', ...VOLUME_TYPES];

const isWindows = (pod: Workload): boolean => podSpec(pod)?.os?.name === 'windows';

/** A Windows Pod cannot have the fields that only Linux knows. */
const onLinux = (rule: PodRule): PodRule => unlessPod(isWindows, rule);

const podRunsAsNonRoot = (pod: Workload): boolean | undefined => podSpec(pod)?.securityContext?.runAsNonRoot;

export const restrictedRules = (settings: PodSecuritySettings): Record<string, PodRule> => ({
  volumeTypes: everyVolume(`must be one of ${VOLUME_TYPES.join(', ')}`, (volume) =>
    Object.keys(volume).every((field) => VOLUME_FIELDS.includes(field)),
  ),
  privilegeEscalation: onLinux(
    everyContainer(
      'must set securityContext.allowPrivilegeEscalation to false',
      ({ securityContext }) => securityContext?.allowPrivilegeEscalation === false,
    ),
  ),
  runAsNonRoot: unlessInUserNamespace(settings, {
    check: ({ object }) =>
      podRunsAsNonRoot(object) !== false &&
      containers(object).every(({ securityContext }) => securityContext?.runAsNonRoot ?? podRunsAsNonRoot(object)),
    message: 'securityContext.runAsNonRoot must be true for the Pod or for every container, and nowhere false',
  }),
  runAsUser: unlessInUserNamespace(
    settings,
    everyContext('securityContext.runAsUser must not be 0', (context) => context?.runAsUser !== 0),
  ),
  // Baseline lets a Pod in a user namespace unmask /proc. Restricted does not.
  ...(relaxesUserNamespaces(settings) && { procMount: defaultProcMount }),
  // Which profiles will do is baseline's rule.
  seccompRequired: onLinux({
    check: ({ object }) =>
      podSpec(object)?.securityContext?.seccompProfile !== undefined ||
      containers(object).every(({ securityContext }) => securityContext?.seccompProfile !== undefined),
    message: 'securityContext.seccompProfile must be set for the Pod or for every container',
  }),
  dropCapabilities: onLinux(
    everyContainer('must drop ALL capabilities', ({ securityContext }) =>
      (securityContext?.capabilities?.drop ?? []).includes('ALL'),
    ),
  ),
  addCapabilities: everyContainer('must add no capability but NET_BIND_SERVICE', ({ securityContext }) =>
    (securityContext?.capabilities?.add ?? []).every((added) => added === 'NET_BIND_SERVICE'),
  ),
});
