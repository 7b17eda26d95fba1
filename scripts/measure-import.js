/**
 * Imports a checkout of kubescape/cel-admission-library, and says how much of it became TypeScript, and whether the
 * recompiled policies judge the library's sample objects as the originals do: `node scripts/measure-import.js DIRECTORY`.
 */
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readDocuments } from '#base';
import { Catalogue, withDefaults } from '#k8s/schema';
import { admissionOf, policySetOf } from '#analysis/project';
import { bindingOf, documentsOf, importAndRecompile } from '../test/import/support.js';

const [library] = process.argv.slice(2);
const policyFiles = readdirSync(library, { recursive: true }).filter((file) => /(^|\/)policy\.yaml$/.test(file));
const policies = readDocuments(policyFiles.sort().map((file) => join(library, file)));
const configuration = readDocuments(join(library, 'configuration'));
const params = configuration.find(({ value }) => value.kind === 'ControlConfiguration').value;
const paramRef = { name: params.metadata.name, parameterNotFoundAction: 'Deny' };
const bindings = policies.map(({ value }) => bindingOf(value.metadata.name, value.spec.paramKind && { paramRef }));
const original = policySetOf([], [...policies, ...configuration, ...documentsOf(bindings)]);

const directory = mkdtempSync(join(tmpdir(), 'vapc-measure-'));
const { imported, recompiled } = await importAndRecompile(original, directory).finally(() =>
  rmSync(directory, { recursive: true }),
);
for (const { message } of imported.diagnostics) console.log(message);
const share = ((100 * imported.translated) / imported.expressions).toFixed(1);
console.log(
  `${original.policies.length} policies: ${imported.translated} of ${imported.expressions} expressions are TypeScript (${share}%)`,
);

const catalogue = new Catalogue();
const admissions = [original, recompiled].map((set) => admissionOf(set));
const verdicts = { same: 0, different: 0 };
for (const { value, file } of readDocuments(join(library, 'test-resources'))) {
  const served = catalogue.byKind(value.apiVersion, value.kind);
  if (served === undefined) continue;
  const { group, version, kind, plural, scope } = served;
  const namespace = scope === 'Namespaced' ? 'default' : undefined;
  const object = withDefaults(
    { ...value, metadata: { ...value.metadata, ...(namespace && { namespace }) } },
    { catalogue },
  );
  const request = {
    operation: 'CREATE',
    kind: { group, version, kind },
    resource: { group, version, resource: plural },
    namespace,
    object,
  };
  const [before, after] = admissions.map((admission) => admission.trace(request).policies);
  const verdictOf = ({ bindings: [binding] }) =>
    binding?.evaluations[0] && binding.evaluations[0].failures.length === 0;
  for (const [i, trace] of before.entries()) {
    const isSame = verdictOf(trace) === verdictOf(after[i]);
    if (!isSame) console.log(`${trace.policy.metadata.name} differs on ${file}`);
    if (!isSame || verdictOf(trace) !== undefined) verdicts[isSame ? 'same' : 'different']++;
  }
}
console.log(`verdicts on the sample objects: ${verdicts.same} the same, ${verdicts.different} different`);
process.exitCode = verdicts.different > 0 ? 1 : 0;
