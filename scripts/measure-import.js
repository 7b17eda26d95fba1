/**
 * Imports the ValidatingAdmissionPolicies in some directories, without any CRD, and says how much of their CEL became
 * TypeScript. It also checks that the recompiled policies judge each object in those directories as the originals do.
 *
 *     node scripts/measure-import.js [--keep OUTPUT] DIRECTORY...
 */
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { readDocuments } from '#base';
import { NEWEST_KUBERNETES } from '#k8s/api';
import { Catalogue, withDefaults } from '#k8s/schema';
import { validatePolicy } from '#targets';
import { admissionOf, policySetOf } from '#analysis/project';
import { bindingOf, documentsOf, importAndRecompile } from '../test/import/support.js';

const { values, positionals } = parseArgs({ options: { keep: { type: 'string' } }, allowPositionals: true });
const catalogue = new Catalogue();

/** Files that are not plain YAML, such as Helm templates, are skipped. */
function objectsIn(directory) {
  const files = readdirSync(directory, { recursive: true }).filter((file) => /\.ya?ml$/.test(file));
  return files.sort().flatMap((file) => {
    try {
      return readDocuments(join(directory, file)).filter(({ value }) => value?.apiVersion && value.metadata?.name);
    } catch {
      return [];
    }
  });
}

function policiesAmong(objects) {
  const policies = objects
    .filter(({ value }) => value.kind === 'ValidatingAdmissionPolicy')
    .map(({ value }) => ({ ...value, apiVersion: 'admissionregistration.k8s.io/v1' }))
    .filter((policy) => validatePolicy(policy, NEWEST_KUBERNETES).length === 0);
  return [...new Map(policies.map((policy) => [policy.metadata.name, policy])).values()];
}

/** Binds a policy to the first object of its `paramKind`. */
function bound(policy, objects) {
  const { paramKind } = policy.spec;
  if (!paramKind) return [policy, bindingOf(policy.metadata.name)];
  const params = objects.find(({ value }) => value.kind === paramKind.kind)?.value;
  const { name = 'none', namespace } = params?.metadata ?? {};
  const paramRef = { name, namespace, parameterNotFoundAction: 'Deny' };
  return [policy, bindingOf(policy.metadata.name, { paramRef }), ...(params ? [params] : [])];
}

function creationOf(value) {
  const [version, group = ''] = value.apiVersion.split('/').reverse();
  const { kind } = value;
  const { plural = `${kind.toLowerCase()}s`, scope } = catalogue.byKind(value.apiVersion, kind) ?? {};
  const namespace = scope === 'Cluster' ? undefined : 'default';
  const metadata = { ...value.metadata, ...(namespace && { namespace }) };
  const object = withDefaults({ ...value, metadata }, { catalogue });
  const resource = { group, version, resource: plural };
  return { operation: 'CREATE', kind: { group, version, kind }, resource, namespace, object };
}

const verdictOf = (trace) => {
  const evaluation = trace?.bindings[0]?.evaluations[0];
  return evaluation && evaluation.failures.length === 0;
};

const objects = positionals.flatMap(objectsIn);
const manifests = new Set(policiesAmong(objects).flatMap((policy) => bound(policy, objects)));
const original = policySetOf([], documentsOf(JSON.parse(JSON.stringify([...manifests]))));

const directory = values.keep ?? mkdtempSync(join(tmpdir(), 'vapc-measure-'));
mkdirSync(directory, { recursive: true });
const { imported, recompiled } = await importAndRecompile(original, directory).finally(
  () => values.keep ?? rmSync(directory, { recursive: true }),
);
for (const { id, message } of imported.diagnostics) if (!id.startsWith('inferred-')) console.log(message);
const share = ((100 * imported.translated) / imported.expressions).toFixed(1);
console.log(
  `${imported.policies} of ${original.policies.length} policies: ${imported.translated} of ${imported.expressions} expressions are TypeScript (${share}%)`,
);

const admissions = [original, recompiled].map((set) => admissionOf(set));
const verdicts = { same: 0, different: 0 };
for (const { value, file } of objects) {
  if (/^(ValidatingAdmissionPolicy|CustomResourceDefinition)/.test(value.kind)) continue;
  const [before, after] = admissions.map((admission) => admission.trace(creationOf(value)).policies);
  for (const trace of after) {
    const { name } = trace.policy.metadata;
    const isSame = verdictOf(trace) === verdictOf(before.find(({ policy }) => policy.metadata.name === name));
    if (!isSame) console.log(`${name} differs on ${file}`);
    if (!isSame || verdictOf(trace) !== undefined) verdicts[isSame ? 'same' : 'different']++;
  }
}
console.log(`verdicts on the sample objects: ${verdicts.same} the same, ${verdicts.different} different`);
process.exitCode = verdicts.different > 0 ? 1 : 0;
