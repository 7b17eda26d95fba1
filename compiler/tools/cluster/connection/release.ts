import { ownValue, type Diagnostic } from '#base';
import { newerReleaseWarning, OLDEST_KUBERNETES, parseKubernetesVersion, type KubernetesVersion } from '#k8s/api';
import type { Connection } from './index.js';

/** The known release that is nearest to the server's. Undefined if the server does not tell its version. */
export async function releaseOfServer(
  connection: Connection,
  warn?: (warning: Diagnostic) => void,
): Promise<KubernetesVersion | undefined> {
  const version = ownValue((await connection.request({ path: '/version' })).body, 'gitVersion');
  const remark = (message: string): void => warn?.({ id: 'server-version', severity: 'warning', message });
  if (typeof version !== 'string' || !/^v1\.\d+/.test(version)) {
    remark('the server does not tell its version, so the default release is used');
    return undefined;
  }
  const [release, newer] = [parseKubernetesVersion(version), newerReleaseWarning(version, 'the server')];
  if (newer) warn?.(newer);
  if (release === undefined)
    remark(`the server is ${version}, which is too old for vapc, so ${OLDEST_KUBERNETES} is used`);
  return release ?? OLDEST_KUBERNETES;
}
