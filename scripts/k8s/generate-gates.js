// Writes compiler/k8s/schema/gates.gen.json: the fields whose feature gate is off by default, and in which releases.
//
//   node scripts/k8s/generate-gates.js API_DIR... -- KUBE_FEATURES_GO...
//
// Each API_DIR is a checkout of kubernetes/api, whose fields name their gate in a `+featureGate` comment. Each file is
// a release's pkg/features/kube_features.go, oldest first: a gate is removed from it some time after it is on for good.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installedPath } from '#base';
import { KUBERNETES_VERSIONS } from '#k8s/api';
import { builtinData, existsIn } from '#k8s/schema';

const args = process.argv.slice(2);
const [directories, featureFiles] = [args.slice(0, args.indexOf('--')), args.slice(args.indexOf('--') + 1)];
const minorOf = (release) => Number(release.split('.')[1]);

/** For each gate, the releases in which its default is set, oldest first. */
const histories = new Map();
for (const file of featureFiles) {
  for (const [, gate, body] of readFileSync(file, 'utf8').matchAll(/^\t(?:\w+\.)?(\w+): \{\n((?:\t\t.*\n)+)/gm)) {
    const steps = [...body.matchAll(/MustParse\("([\d.]+)"\), Default: (\w+)/g)];
    if (steps.length > 0) histories.set(gate, steps);
  }
}

function isOff(gate, release) {
  const steps = histories.get(gate);
  return steps !== undefined && steps.findLast(([, from]) => minorOf(from) <= minorOf(release))?.[2] !== 'true';
}

/** Fields whose comment does not name their gate. */
const UNMARKED = [
  ['Lifecycle', 'stopSignal', 'ContainerStopSignals'],
  ['PodSpec', 'hostUsers', 'UserNamespacesSupport'],
  ['Volume', 'image', 'ImageVolume'],
  ['VolumeProjection', 'podCertificate', 'PodCertificateRequest'],
];

const { types } = builtinData();
const gated = {};
function add(type, name, gate) {
  const field = types[type]?.[name];
  if (field === undefined || type.endsWith('Status')) return; // People do not write a status.
  const offIn = KUBERNETES_VERSIONS.filter((release) => existsIn(field, release) && isOff(gate, release));
  if (offIn.length > 0) gated[`${type}.${name}`] = { gate, offIn };
}

for (const field of UNMARKED) add(...field);
for (const directory of directories) {
  const files = readdirSync(directory, { recursive: true }).filter((file) => /\bv\d+.types\.go$/.test(file));
  for (const file of files) {
    const source = readFileSync(join(directory, file), 'utf8');
    for (const [, type, body] of source.matchAll(/^type (\w+) struct \{\n([^]*?)^\}/gm)) {
      for (const [, gate, name] of body.matchAll(/\+featureGate=(\w+)\s*\n(?:\s*\/\/.*\n)*.*json:"(\w+)/g))
        add(type, name, gate);
    }
  }
}

const lines = Object.keys(gated)
  .sort()
  .map((key) => `"${key}":${JSON.stringify(gated[key])}`);
writeFileSync(installedPath('compiler/k8s/schema/gates.gen.json'), `{\n${lines.join(',\n')}\n}\n`);
