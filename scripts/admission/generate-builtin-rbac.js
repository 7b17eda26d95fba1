// Writes compiler/k8s/admission/rbac/builtin.gen.json: the roles and bindings that each release starts with.
//
//   node scripts/admission/generate-builtin-rbac.js KUBECONFIG...
//
// Give one freshly started kube-apiserver for each release, with `--authorization-mode RBAC` and no controller manager.
// The file keeps what it has for a release that is not given. kubectl comes from PATH.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const TARGET = new URL('../../compiler/k8s/admission/rbac/builtin.gen.json', import.meta.url);
const KINDS = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];

const entries = existsSync(TARGET) ? JSON.parse(readFileSync(TARGET, 'utf8')) : [];
const releasesOf = new Map(entries.map(({ releases, object }) => [JSON.stringify(object), new Set(releases)]));

for (const kubeconfig of process.argv.slice(2)) {
  const get = (path) => JSON.parse(execFileSync('kubectl', ['--kubeconfig', kubeconfig, 'get', '--raw', path]));
  const release = /\d+\.\d+/.exec(get('/version').gitVersion)[0];
  for (const releases of releasesOf.values()) releases.delete(release);
  for (const kind of KINDS) {
    const { items } = get(`/apis/rbac.authorization.k8s.io/v1/${kind.toLowerCase()}s`);
    for (const { metadata, rules, aggregationRule, roleRef, subjects } of items) {
      const { name, namespace, labels } = metadata;
      const object = JSON.stringify({
        kind,
        metadata: { name, namespace, ...(kind === 'ClusterRole' && { labels }) },
        rules: rules ?? undefined,
        aggregationRule,
        roleRef: roleRef && { kind: roleRef.kind, name: roleRef.name },
        subjects: subjects?.map(({ kind, name, namespace }) => ({ kind, name, namespace })),
      });
      releasesOf.set(object, (releasesOf.get(object) ?? new Set()).add(release));
    }
  }
}

const lines = [...releasesOf]
  .filter(([, releases]) => releases.size > 0)
  .sort(([a], [b]) => (a < b ? -1 : 1))
  .map(([object, releases]) => `{"releases":${JSON.stringify([...releases].sort())},"object":${object}}`);
writeFileSync(TARGET, `[\n${lines.join(',\n')}\n]\n`);
