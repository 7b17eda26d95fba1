/** A release as a real server describes it. */
import { requireBinaries, startServer } from '#tools/cluster';
import { defaultedByServer, RECORDED_RELEASES } from '../../test/schema/defaults/cases.js';
import { readGoStructs } from './go-structs.js';

/** `directory` holds a Linux kube-apiserver and etcd. */
export async function readServerRelease(directory, version) {
  const binaries = requireBinaries(directory);
  const { connection, stop } = await startServer({ binaries, serviceAccounts: true });
  try {
    const { gitVersion } = await connection.expect({ path: '/version' });
    if (!gitVersion.startsWith(`v${version}.`)) throw new Error(`${directory} holds ${gitVersion}, and not ${version}`);
    const [discovery, schemas] = [[], {}];
    for (const path of Object.keys((await connection.expect({ path: '/openapi/v3' })).paths)) {
      if (!/^(api|apis\/[^/]+)\/[^/]+$/.test(path)) continue;
      discovery.push(await connection.expect({ path: `/${path}` }));
      Object.assign(schemas, (await connection.expect({ path: `/openapi/v3/${path}` })).components.schemas);
    }
    const admitted = RECORDED_RELEASES.includes(version) && (await defaultedByServer(connection));
    return { version, discovery, schemas, admitted, goStruct: readGoStructs(binaries.apiServer) };
  } finally {
    await stop();
  }
}
