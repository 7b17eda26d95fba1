/** The rules of every cluster. They are built here too, so that the mutations are checked against them. */
import autoscalers from '../../policies/autoscalers.js';
import cronJobs from '../../policies/cron-jobs.js';
import databases from '../../policies/databases.js';
import deletionProtection from '../../policies/deletion-protection.js';
import ingressHosts from '../../policies/ingress-hosts.js';
import manualChanges from '../../policies/manual-changes.js';
import memoryLimits from '../../policies/memory-limits.js';
import namespaces from '../../policies/namespaces.js';
import productionShell from '../../policies/production-shell.js';
import replicaLimits from '../../policies/replica-limits.js';
import roles from '../../policies/roles.js';
import secrets from '../../policies/secrets.js';
import services from '../../policies/services.js';
import storageClasses from '../../policies/storage-classes.js';
import teamLabel from '../../policies/team-label.js';
import trustBundle from '../../policies/trust-bundle.js';
import trustedImages from '../../policies/trusted-images.js';

export default [
  autoscalers,
  cronJobs,
  databases,
  deletionProtection,
  ingressHosts,
  manualChanges,
  memoryLimits,
  namespaces,
  productionShell,
  replicaLimits,
  roles,
  secrets,
  services,
  storageClasses,
  teamLabel,
  trustBundle,
  trustedImages,
];
