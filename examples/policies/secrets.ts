import { only, policy } from 'vapc';
import { ConfigMap, Secret } from 'vapc/k8s';
import { teamNamespaces } from './platform.js';

const SECRET_KEY = /password|secret|token/i;

export default policy({
  name: 'secret-hygiene',
  resources: [ConfigMap, Secret],
  operations: ['CREATE'],
  exclude: [only(ConfigMap, { names: ['kube-root-ca.crt'] })],
  namespaceSelector: teamNamespaces,
  rules: {
    noSecretInConfigMap: {
      check: ({ object }) =>
        object.kind !== 'ConfigMap' || !Object.keys(object.data ?? {}).some((key) => SECRET_KEY.test(key)),
      message: 'one of the keys looks like a credential, which belongs in a Secret',
    },
    noLongLivedToken: {
      check: ({ object }) => object.kind !== 'Secret' || object.type !== 'kubernetes.io/service-account-token',
      message: 'use `kubectl create token` or a projected volume, whose tokens expire',
    },
  },
  // A key's name is only a hint, so ConfigMaps get a warning where Secrets are denied.
  bindings: [
    { name: 'secret-hygiene-secrets', resources: [Secret] },
    { name: 'secret-hygiene-hints', exclude: [Secret], actions: ['Warn'] },
  ],
});
