/** Baseline: the known ways from a Pod to its node are closed. */
import type { LifecycleHandler, Probe } from 'vapc/k8s';
import { podMetadata, podSpec } from 'vapc/rules';
import {
  APPARMOR_ANNOTATION,
  CONFINED_PROFILES,
  DEFAULT_CAPABILITIES,
  forbidsProbeHosts,
  safeSysctls,
  seLinuxTypes,
} from './allowed.js';
import {
  defaultProcMount,
  everyContainer,
  everyContext,
  everyVolume,
  unlessInUserNamespace,
  type PodRule,
} from './parts.js';
import type { PodSecuritySettings } from './settings.js';

const isConfined = (profile: { readonly type: string } | undefined): boolean =>
  profile === undefined || CONFINED_PROFILES.includes(profile.type);

const isConfinedByName = (profile: string): boolean =>
  profile === '' || profile === 'runtime/default' || profile.startsWith('localhost/');

const namesNoHost = (handler: Probe | LifecycleHandler | undefined): boolean =>
  handler?.httpGet?.host === undefined && handler?.tcpSocket?.host === undefined;

const probeHosts = everyContainer(
  'must not set `host` in a probe or a lifecycle hook',
  ({ livenessProbe, readinessProbe, startupProbe, lifecycle }) =>
    namesNoHost(livenessProbe) &&
    namesNoHost(readinessProbe) &&
    namesNoHost(startupProbe) &&
    namesNoHost(lifecycle?.postStart) &&
    namesNoHost(lifecycle?.preStop),
);

const appArmorFields = everyContext(
  'an AppArmor profile must be RuntimeDefault or Localhost, in a field or in an annotation',
  (context) => isConfined(context?.appArmorProfile),
);

/** One rule, since some releases copy the annotation to the field, and some the field to the annotation. */
const appArmor: PodRule = {
  ...appArmorFields,
  check: (context) =>
    appArmorFields.check(context) &&
    Object.entries(podMetadata(context.object)?.annotations ?? {}).every(
      ([key, profile]) => !key.startsWith(APPARMOR_ANNOTATION) || isConfinedByName(profile),
    ),
};

/** The server takes a Pod only if all its containers are host processes or none is, so the first stands for all. */
const hostProcess: PodRule = {
  check: ({ object }) =>
    !podSpec(object)?.securityContext?.windowsOptions?.hostProcess &&
    !podSpec(object)?.containers[0]?.securityContext?.windowsOptions?.hostProcess,
  message: 'securityContext.windowsOptions.hostProcess must not be true',
};

export function baselineRules(settings: PodSecuritySettings): Record<string, PodRule> {
  const types = seLinuxTypes(settings);
  const sysctls = safeSysctls(settings);
  return {
    hostProcess,
    hostNamespaces: {
      check: ({ object }) => !podSpec(object)?.hostNetwork && !podSpec(object)?.hostPID && !podSpec(object)?.hostIPC,
      message: 'hostNetwork, hostPID and hostIPC must not be true',
    },
    privileged: everyContainer('must not be privileged', ({ securityContext }) => !securityContext?.privileged),
    capabilities: everyContainer("must not add capabilities beyond a container runtime's default set", (container) =>
      (container.securityContext?.capabilities?.add ?? []).every((added) => DEFAULT_CAPABILITIES.includes(added)),
    ),
    hostPathVolumes: everyVolume('must not be a hostPath', (volume) => volume.hostPath === undefined),
    hostPorts: everyContainer('must not use a hostPort', (container) =>
      (container.ports ?? []).every((port) => port.hostPort === undefined),
    ),
    ...(forbidsProbeHosts(settings) && { probeHosts }),
    appArmor,
    seLinux: everyContext(
      `securityContext.seLinuxOptions must have no user or role, and no type but ${types.join(', ')}`,
      (context) => {
        const options = context?.seLinuxOptions;
        return (
          options?.user === undefined &&
          options?.role === undefined &&
          (options?.type === undefined || types.includes(options.type))
        );
      },
    ),
    procMount: unlessInUserNamespace(settings, defaultProcMount),
    seccomp: everyContext('securityContext.seccompProfile.type must be RuntimeDefault or Localhost', (context) =>
      isConfined(context?.seccompProfile),
    ),
    sysctls: {
      check: ({ object }) =>
        (podSpec(object)?.securityContext?.sysctls ?? []).every(({ name }) => sysctls.includes(name)),
      message: 'securityContext.sysctls may hold only those that Kubernetes calls safe',
    },
  };
}
