/** The values that the Pod Security Standards allow. They are those of kubernetes/pod-security-admission. */
import type { PodSecuritySettings } from './settings.js';

export const DEFAULT_CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'MKNOD',
  'NET_BIND_SERVICE',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
];

/** Of seccomp and of AppArmor. */
export const CONFINED_PROFILES = ['RuntimeDefault', 'Localhost'];

export const APPARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/';

export const VOLUME_TYPES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
] as const;

export function seLinuxTypes({ version }: PodSecuritySettings): string[] {
  return ['container_t', 'container_init_t', 'container_kvm_t', ...(version >= '1.31' ? ['container_engine_t'] : [])];
}

export function safeSysctls({ version }: PodSecuritySettings): string[] {
  return [
    'kernel.shm_rmid_forced',
    'net.ipv4.ip_local_port_range',
    'net.ipv4.ip_local_reserved_ports',
    'net.ipv4.ip_unprivileged_port_start',
    'net.ipv4.ping_group_range',
    'net.ipv4.tcp_fin_timeout',
    'net.ipv4.tcp_keepalive_intvl',
    'net.ipv4.tcp_keepalive_probes',
    'net.ipv4.tcp_keepalive_time',
    'net.ipv4.tcp_syncookies',
    ...(version >= '1.32' ? ['net.ipv4.tcp_rmem', 'net.ipv4.tcp_wmem'] : []),
    ...(version >= '1.37' ? ['net.ipv4.tcp_notsent_lowat', 'net.ipv4.tcp_slow_start_after_idle'] : []),
  ];
}

export function forbidsProbeHosts({ version }: PodSecuritySettings): boolean {
  return version >= '1.34';
}

/** Whether some rules skip a Pod with `hostUsers: false`, whose root user has no rights on the node. */
export function relaxesUserNamespaces({ version }: PodSecuritySettings): boolean {
  return version >= '1.35';
}
