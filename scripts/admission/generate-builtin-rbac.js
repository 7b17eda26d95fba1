// Writes compiler/k8s/admission/rbac/builtin.gen.json: the roles and bindings that each release starts with.
// The file keeps what it has for a release that is not given.
//
//   node scripts/admission/generate-builtin-rbac.js KUBECONFIG...
//
// asks one freshly started kube-apiserver for each release, with `--authorization-mode RBAC` and no controller manager.
// kubectl comes from PATH.
//
//   node scripts/admission/generate-builtin-rbac.js 1.34=DIR 1.35=DIR...
//
// reads Kubernetes' source trees instead. The first is of a release that a server was asked for, and is the check:
// it must hold all that the server did. What else it holds was added by a fork, and is left out of the later releases.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDocuments } from '#base';
import { amended } from './rbac-amendments.js';

const TARGET = new URL('../../compiler/k8s/admission/rbac/builtin.gen.json', import.meta.url);
const KINDS = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];
const SOURCE_DATA = 'plugin/pkg/auth/authorizer/rbac/bootstrappolicy/testdata';

const entries = existsSync(TARGET) ? JSON.parse(readFileSync(TARGET, 'utf8')) : [];
const releasesOf = new Map(entries.map(({ releases, object }) => [JSON.stringify(object), new Set(releases)]));

/** Only what authorization reads, with the keys in one order, so that equal objects have equal text. */
function essentialsOf({ kind, metadata: { name, namespace, labels }, rules, aggregationRule, roleRef, subjects }) {
  return {
    kind,
    metadata: { name, namespace, ...(kind === 'ClusterRole' && { labels }) },
    rules: rules?.map(({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }) => {
      return { verbs, apiGroups, resources, resourceNames, nonResourceURLs };
    }),
    aggregationRule,
    roleRef: roleRef && { kind: roleRef.kind, name: roleRef.name },
    subjects: subjects?.map(({ kind, name, namespace }) => ({ kind, name, namespace })),
  };
}

function record(release, objects) {
  for (const releases of releasesOf.values()) releases.delete(release);
  for (const object of objects) {
    const text = JSON.stringify(essentialsOf(object));
    releasesOf.set(text, (releasesOf.get(text) ?? new Set()).add(release));
  }
}

function recordServer(kubeconfig) {
  const get = (path) => JSON.parse(execFileSync('kubectl', ['--kubeconfig', kubeconfig, 'get', '--raw', path]));
  const listed = (kind) => get(`/apis/rbac.authorization.k8s.io/v1/${kind.toLowerCase()}s`).items;
  const objects = KINDS.flatMap((kind) => listed(kind).map((item) => ({ ...item, kind })));
  record(/\d+\.\d+/.exec(get('/version').gitVersion)[0], objects);
}

function readSource(directory) {
  const data = join(directory, SOURCE_DATA);
  const files = readdirSync(data).filter((file) => !file.includes('featuregates'));
  return readDocuments(files.map((file) => join(data, file))).map(({ value }) => essentialsOf(value));
}

/** One line of text for an object, or for one of its rules or subjects. */
function factOf({ kind, metadata }, part) {
  return JSON.stringify([kind, metadata.namespace, metadata.name, part]);
}

function factsOf(objects) {
  const partsOf = ({ rules = [], subjects = [] }) => [null, ...rules, ...subjects];
  return new Set(objects.flatMap((object) => partsOf(object).map((part) => factOf(object, part))));
}

function recordSources([[checked, checkedDirectory], ...later]) {
  const ofServer = factsOf(entries.filter(({ releases }) => releases.includes(checked)).map(({ object }) => object));
  const ofSource = factsOf(readSource(checkedDirectory));
  const missing = [...ofServer].filter((fact) => !ofSource.has(fact));
  if (ofServer.size === 0 || missing.length > 0)
    throw new Error(`the source of ${checked} does not match a recorded server:\n${missing.join('\n')}`);
  console.log(`${checked}: the source has all ${ofServer.size} objects, rules and subjects of the server`);

  const isUpstream = (object, part) => !ofSource.has(factOf(object, part)) || ofServer.has(factOf(object, part));
  for (const [release, directory] of later) {
    const objects = readSource(directory)
      .filter((object) => isUpstream(object, null))
      .map((object) => ({
        ...object,
        rules: object.rules?.filter((rule) => isUpstream(object, rule)),
        subjects: object.subjects?.filter((subject) => isUpstream(object, subject)),
      }));
    record(release, amended(objects, release));
  }
}

const args = process.argv.slice(2);
if (/^1\.\d+=/.test(args[0] ?? '')) recordSources(args.map((arg) => arg.split(/=(.*)/)));
else args.forEach(recordServer);

const lines = [...releasesOf]
  .filter(([, releases]) => releases.size > 0)
  .sort(([a], [b]) => (a < b ? -1 : 1))
  .map(([object, releases]) => `{"releases":${JSON.stringify([...releases].sort())},"object":${object}}`);
writeFileSync(TARGET, `[\n${lines.join(',\n')}\n]\n`);
