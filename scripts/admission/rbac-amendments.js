// What generate-builtin-rbac.js cannot read from the source trees that were at hand. docs/releases.md names those.

const rule = (verbs, group, resource, resourceNames) => {
  return { verbs: verbs.split(' '), apiGroups: [group], resources: [resource], resourceNames };
};
const READ = 'get list watch';
const [CERTIFICATES, DEVICES, CRDS] = ['certificates.k8s.io', 'resource.k8s.io', 'apiextensions.k8s.io'];
const CONTROLLER = 'system:controller:';
const DISCOVERY = 'system:cluster-trust-bundle-discovery';

/**
 * The roles of 1.37 are those of 1.36, with the rules that 1.36's source has behind the gates that 1.37 turns on:
 * ClusterTrustBundle, DRADeviceTaintRules, PodCertificateRequest and StorageVersionMigrator.
 */
const RULES_OF_1_37 = {
  'system:node': [
    rule(READ, CERTIFICATES, 'clustertrustbundles'),
    rule(`create ${READ}`, CERTIFICATES, 'podcertificaterequests'),
  ],
  'system:kube-scheduler': [rule(READ, DEVICES, 'devicetaintrules')],
  [DISCOVERY]: [rule(READ, CERTIFICATES, 'clustertrustbundles')],
  [`${CONTROLLER}device-taint-eviction-controller`]: [
    rule('patch update', DEVICES, 'devicetaintrules/status'),
    rule(READ, DEVICES, 'devicetaintrules'),
  ],
  [`${CONTROLLER}podcertificaterequestcleaner`]: [rule(`delete ${READ}`, CERTIFICATES, 'podcertificaterequests')],
  [`${CONTROLLER}kube-apiserver-serving-clustertrustbundle-publisher`]: [
    rule('attest', CERTIFICATES, 'signers', ['kubernetes.io/kube-apiserver-serving']),
    rule('create delete list update watch', CERTIFICATES, 'clustertrustbundles'),
    { ...rule('create patch update', '', 'events'), apiGroups: ['', 'events.k8s.io'] },
  ],
  [`${CONTROLLER}storage-version-migrator-controller`]: [
    rule('create list patch', '*', '*'),
    rule('get', CRDS, 'customresourcedefinitions'),
    rule('patch', CRDS, 'customresourcedefinitions/status'),
    rule('update', 'storagemigration.k8s.io', 'storageversionmigrations/status'),
  ],
};

export function amended(objects, release) {
  const upstream = objects.map(withoutForkRules);
  return release === '1.37' ? withRules(upstream, RULES_OF_1_37) : upstream;
}

/** From 1.36, OpenShift lets this controller write a ConfigMap of its own. */
function withoutForkRules(object) {
  if (object.metadata.name !== `${CONTROLLER}selinux-warning-controller`) return object;
  return { ...object, rules: object.rules?.filter(({ resources }) => !resources.includes('configmaps')) };
}

/** A role that is new gets a binding too. */
function withRules(objects, rulesByRole) {
  const result = structuredClone(objects);
  for (const [name, rules] of Object.entries(rulesByRole)) {
    const role = result.find(({ kind, metadata }) => kind === 'ClusterRole' && metadata.name === name);
    if (role) {
      role.rules.push(...rules);
      continue;
    }
    const subject =
      name === DISCOVERY
        ? { kind: 'Group', name: 'system:serviceaccounts' }
        : { kind: 'ServiceAccount', name: name.slice(CONTROLLER.length), namespace: 'kube-system' };
    result.push(
      { kind: 'ClusterRole', metadata: { name, labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } }, rules },
      { kind: 'ClusterRoleBinding', metadata: { name }, roleRef: { kind: 'ClusterRole', name }, subjects: [subject] },
    );
  }
  return result;
}
