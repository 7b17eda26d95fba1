/** The context that a Pod has without any kubeconfig: the cluster that it runs in, and its service account. */
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import type { ChosenContext } from './kubeconfig.js';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Undefined outside a Pod. `root` is where the Pod's files are, if not at `/`. */
export function podContext(env: NodeJS.ProcessEnv, root = ''): ChosenContext | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE: named } = env;
  if (!host || !port) return undefined;
  const [ca, tokenFile, namespaceFile] = ['ca.crt', 'token', 'namespace'].map((name) => `${root}${ACCOUNT}/${name}`);
  // A Pod can decline its service account's token.
  if (!existsSync(tokenFile!)) return undefined;
  const mounted = existsSync(namespaceFile!) ? readFileSync(namespaceFile!, 'utf8').trim() : '';
  return {
    name: 'in-cluster',
    namespace: named || mounted || 'default',
    cluster: { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, 'certificate-authority': ca! },
    user: { tokenFile: tokenFile! },
  };
}
