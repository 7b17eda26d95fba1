/**
 * Generates `vapc/k8s`, the compiler's table of built-in kinds, and the objects that the tests of defaulting expect.
 * It starts a server of each release, given oldest first as directories with a Linux kube-apiserver and etcd:
 *
 *     node scripts/generate-k8s.js k8s/1.30/bin k8s/1.31/bin k8s/1.32/bin k8s/1.33/bin k8s/1.34/bin
 */
import { writeFileSync } from 'node:fs';
import { requireBinaries, startServer } from '#compiler/tools/cluster/server/index.js';
import { installedPath } from '#compiler/base/installation.js';
import { KUBERNETES_VERSIONS } from '#compiler/k8s/kubernetes-version.js';
import { defaultedByServer, RECORDED_RELEASES } from '../test/schema/defaults/cases.js';
import { readGoStructs } from './k8s/go-structs.js';
import { buildModel } from './k8s/model.js';
import { printData, printTypeScript } from './k8s/print.js';

const directories = process.argv.slice(2);
if (directories.length !== KUBERNETES_VERSIONS.length) {
  console.error(`give a directory of binaries for each of ${KUBERNETES_VERSIONS.join(', ')}`);
  process.exit(2);
}

const releases = [];
for (const [index, directory] of directories.entries())
  releases.push(await readRelease(directory, KUBERNETES_VERSIONS[index]));

const model = buildModel(releases);
writeFileSync(installedPath('compiler/k8s/schema/builtin.gen.json'), printData(model));
writeFileSync(installedPath('compiler/k8s/api/kinds.gen.ts'), printTypeScript(model));
for (const { version, admitted } of releases.filter(({ admitted }) => admitted)) {
  const lines = Object.entries(admitted).map((entry) => entry.map((part) => JSON.stringify(part)).join(':'));
  writeFileSync(installedPath(`test/schema/defaults/admitted-${version}.json`), `{\n${lines.join(',\n')}\n}\n`);
}

async function readRelease(directory, version) {
  const binaries = requireBinaries(directory);
  const { connection, stop } = await startServer({ binaries, serviceAccounts: true });
  try {
    const { gitVersion } = await connection.expect({ path: '/version' });
    if (!gitVersion.startsWith(`v${version}.`)) throw new Error(`${directory} holds ${gitVersion}, and not ${version}`);
    const groups = [];
    for (const path of Object.keys((await connection.expect({ path: '/openapi/v3' })).paths)) {
      if (!/^(api|apis\/[^/]+)\/[^/]+$/.test(path)) continue;
      const [discovery, openapi] = await Promise.all(
        ['', '/openapi/v3'].map((root) => connection.expect({ path: `${root}/${path}` })),
      );
      groups.push({ discovery, openapi });
    }
    const admitted = RECORDED_RELEASES.includes(version) && (await defaultedByServer(connection));
    return { version, groups, admitted, goStruct: readGoStructs(binaries.apiServer) };
  } finally {
    await stop();
  }
}
