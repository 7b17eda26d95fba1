/**
 * Generates `vapc/k8s`, the compiler's table of built-in kinds, and the objects that the tests of defaulting expect.
 * Give a directory for each release, oldest first. It holds either a Linux kube-apiserver and etcd, or upstream's
 * source (see k8s/source-release.js):
 *
 *     node scripts/generate-k8s.js 1.30/bin 1.31/bin 1.32/bin 1.33/bin 1.34/bin 1.35/src 1.36/src 1.37/src
 */
import { writeFileSync } from 'node:fs';
import { installedPath } from '#base';
import { KUBERNETES_VERSIONS } from '#k8s/api';
import { buildModel } from './k8s/model.js';
import { printData, printTypeScript } from './k8s/print.js';
import { readServerRelease } from './k8s/server-release.js';
import { isSourceDirectory, readSourceRelease } from './k8s/source-release.js';

const directories = process.argv.slice(2);
if (directories.length !== KUBERNETES_VERSIONS.length) {
  console.error(`give a directory of binaries or of source for each of ${KUBERNETES_VERSIONS.join(', ')}`);
  process.exit(2);
}

const releases = [];
for (const [index, directory] of directories.entries()) {
  const read = isSourceDirectory(directory) ? readSourceRelease : readServerRelease;
  releases.push(await read(directory, KUBERNETES_VERSIONS[index], releases.at(-1)));
}

const model = buildModel(releases);
writeFileSync(installedPath('compiler/k8s/schema/builtin.gen.json'), printData(model));
writeFileSync(installedPath('compiler/k8s/kinds/kinds.gen.ts'), printTypeScript(model));
for (const { version, admitted } of releases.filter(({ admitted }) => admitted)) {
  const lines = Object.entries(admitted).map((entry) => entry.map((part) => JSON.stringify(part)).join(':'));
  writeFileSync(installedPath(`test/schema/defaults/admitted-${version}.json`), `{\n${lines.join(',\n')}\n}\n`);
}
